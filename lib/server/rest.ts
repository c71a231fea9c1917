import { type Context, Hono } from "hono";
import { InputError } from "../base/errors.ts";
import { isObject, type JsonObject } from "../base/json.ts";
import { readJson } from "./body.ts";
import { named, type Offer } from "../host/offer/offer.ts";

async function argumentsOf(c: Context): Promise<JsonObject> {
  const body = await readJson(c.req.raw) ?? {};
  if (isObject(body)) return body;
  throw new InputError("bad_request", "the request's body must be a JSON object of arguments");
}

/** The tools and the profiles as plain HTTP routes. As with MCP, hanging up cancels nothing. */
export function restRoutes(offer: Offer): Hono {
  const app = new Hono();

  app.get("/tools/list", () =>
    Response.json({
      tools: offer.tools.map(({ name, description, builtin, parameters }) => (
        { name, description, builtin, parameters }
      )),
    }));

  app.get("/tools/sources", async () =>
    Response.json(
      await named(offer.tools, "sources", "tool").execute({}, { isModel: false }),
    ));

  app.post("/tools/:name", async (c) => {
    const tool = named(offer.tools, c.req.param("name"), "tool");
    const result = await tool.execute(await argumentsOf(c), { isModel: false });
    return Response.json({ ...tool.builtin ? result as JsonObject : {}, result });
  });

  let warned = false;
  app.use("/agents/*", (_, next) => {
    if (!warned) offer.warn("the routes under /agents/ are deprecated; use /profiles/");
    warned = true;
    return next();
  });

  for (const word of ["profiles", "agents"]) {
    app.get(`/${word}/list`, () =>
      Response.json({
        [word]: offer.profiles.map(({ name, description, tools, source, arguments: args }) => (
          { name, description, tools, source, arguments: args }
        )),
      }));

    app.post(`/${word}/:name/prompt`, async (c) => {
      const profile = named(offer.profiles, c.req.param("name")!, "profile");
      const body = await argumentsOf(c);
      const { arguments: nested, ...flat } = body;
      const args = isObject(nested) ? { ...flat, ...nested } : nested === null ? flat : body;
      return Response.json(await profile.resolve(args));
    });
  }
  return app;
}
