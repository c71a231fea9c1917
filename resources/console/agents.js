// @ts-check
// Each agent's resolved tools, restrictions and grants, and those of its children.
import { usePoll } from "./api.js";
import { blocks } from "./blocks.js";
import { el } from "./dom.js";
import { counted } from "./format.js";
import { viewLink } from "./route.js";
import { badge, blank, command, facts, failure } from "./widgets.js";

/** @typedef {import("../../lib/server/console/shapes.ts").AgentSheet} AgentSheet */
/** @typedef {NonNullable<AgentSheet["plan"]>} Plan */
/** @typedef {NonNullable<AgentSheet["permissions"]>} Permissions */

/** @param {object} values */
function settings(values, prefix = "") {
  return Object.entries(values).map(([key, value]) =>
    el("code.setting", null, el("span.muted", null, `${prefix}${key} = `), JSON.stringify(value))
  );
}

/** @param {string} holder @param {Permissions["supervisor"]} grants */
function grantLines(holder, grants) {
  // Those that are there for the same reason share a line.
  const groups = Map.groupBy(grants, ({ kind, why }) => `${kind} ${why}`);
  return [...groups.values()].map((group) =>
    el(
      ".grant",
      null,
      el("span.chip", null, group[0]?.kind),
      el(
        "div",
        null,
        el(
          "code",
          null,
          group.map(({ target }) => target === "*" ? "anything" : target).join(", "),
        ),
        el("span.muted", null, `${holder}: ${group[0]?.why}`),
      ),
    )
  );
}

/** @param {Plan["tools"][number] & {agent?: string}} tool */
function toolRow(tool) {
  const grants = [
    ...grantLines("worker", tool.grants.worker),
    ...grantLines("supervisor", tool.grants.supervisor),
  ];
  const sometimes = tool.conditional_capabilities.map(({ capabilities, argument, equals }) =>
    `; ${capabilities.join(", ")} when ${argument} = ${JSON.stringify(equals)}`
  );
  return el(
    ".tool",
    null,
    el(
      "div",
      null,
      el(
        ".row",
        null,
        el("h3", { title: tool.description }, el("code", null, tool.name)),
        badge(tool.verdict),
        tool.agent &&
          el(
            "span.muted",
            null,
            "of ",
            el("a", { href: viewLink("agents", { name: tool.agent }) }, tool.agent),
          ),
      ),
      el(
        "p.muted",
        null,
        tool.implementation,
        tool.trust_class !== "builtin" && ` (${tool.trust_class})`,
        ` needs ${tool.capabilities.join(", ")}${sometimes.join("")}`,
      ),
      tool.preparation &&
        el(
          "p.muted",
          null,
          `first ${tool.preparation.name}, which needs ${tool.preparation.capabilities.join(", ")}`,
        ),
      tool.warning && el("p.warn", null, tool.warning),
    ),
    el(
      "div",
      null,
      settings(tool.restrictions),
      settings(tool.fixed, "fixed."),
      settings(tool.config, "config."),
      settings(tool.sandbox ?? {}, "sandbox."),
    ),
    el("div", null, grants.length ? grants : el("span.muted", null, "no grants")),
  );
}

/** @param {Plan} plan @param {Permissions} permissions */
function planSheet(plan, permissions) {
  const { model, delegation, reach } = plan;
  const { supervisor: grants, outside } = permissions;
  const tools = [...permissions.tools, ...permissions.delegated_tools];
  const capabilities = (/** @type {string} */ verdict, /** @type {string} */ kind) => {
    const names = Object.entries(plan.authority).filter(([, given]) => given === verdict);
    return names.length > 0 && el(kind, null, names.map(([name]) => name).join(", "));
  };
  return [
    el(
      "section.panel.padded",
      null,
      plan.description && el("p", null, plan.description),
      facts([
        ["File", el("code", null, plan.file)],
        [
          "Model",
          `${model.alias}: ${
            [model.provider, model.model, model.base_url].filter(Boolean).join(" ")
          }`,
        ],
        ["Budgets", el(".row", null, settings(plan.budgets))],
        ["Allowed", capabilities("allowed", "span.good")],
        ["Needs approval", capabilities("approval", "span.warn")],
        ["Denied", capabilities("denied", "span.muted")],
        [
          "Children",
          delegation.length > 0 && el(
            ".row",
            null,
            delegation.map((name) => el("a", { href: viewLink("agents", { name }) }, name)),
          ),
        ],
        [
          "Ways outside",
          outside.length ? [...new Set(outside)].map((way) => el("p.warn", null, way)) : "none",
        ],
        ["Harness", plan.harness_scopes.join(", ")],
        ["Cannot resume", plan.not_resumable_because],
        [
          "Needs trust",
          reach.length > 0 &&
          reach.map(({ file, line, subject, description }) =>
            el("p.warn", null, `${file}:${line}: ${subject} ${description}`)
          ),
        ],
        ["Plan hash", el("code", null, plan.hash)],
      ]),
    ),
    el(
      "section.panel",
      { "aria-label": "Tools" },
      el(
        ".tool.heading",
        null,
        ["Tool", "Restrictions", "Deno grants"].map((name) => el("span", null, name)),
      ),
      tools.length ? tools.map(toolRow) : el("p.none", null, "This agent has no tools."),
      grants.length > 0 &&
        el(
          ".tool",
          null,
          el("h3", null, "The run itself"),
          el("div"),
          el("div", null, grantLines("supervisor", grants)),
        ),
    ),
    el(
      "section.panel.padded",
      null,
      blocks([{ kind: "prose", label: "System prompt", text: plan.prompt.trim(), nodes: [] }]),
    ),
  ];
}

/** @param {{query: import("./route.js").Query}} props */
export function AgentsView({ query }) {
  /** @type {{data?: AgentSheet[], error?: Error}} */
  const { data: agents, error } = usePoll("agents", 3000);
  const wanted = query.name;
  const chosen = agents?.find(({ name }) => name === (wanted ?? name));
  const entry = (/** @type {AgentSheet} */ { name, plan }) =>
    el(
      "a",
      { href: viewLink("agents", { name }), "aria-current": name === chosen?.name && "page" },
      el("b", null, name),
      plan ? el("span.muted", null, counted(plan.tools.length, "tool")) : badge("invalid"),
    );
  const sheet = (/** @type {AgentSheet} */ { name, plan, permissions, problems }) => [
    el(
      ".view-head",
      null,
      el("h1", null, name),
      el("a", { href: viewLink("runs", { agent: name }) }, "Its runs"),
    ),
    plan && permissions && planSheet(plan, permissions),
    problems.map(({ file, line, message, hint }) =>
      el(
        ".notice.bad",
        null,
        el("p", null, el("code", null, `${file}:${line}`), ` ${message}`),
        el("p.muted", null, hint),
      )
    ),
  ];
  // What was resolved before the config broke is no longer what a run would get.
  if (!agents || failure(error)) return failure(error);
  if (agents.length === 0) {
    return blank(
      "No agents yet",
      el("p", null, "Write one, and its tools and grants appear here."),
      command("ctx agent new NAME"),
    );
  }
  return el(
    ".agents",
    null,
    el("nav", { "aria-label": "Agents" }, agents.map(entry)),
    el(".stack", null, chosen ? sheet(chosen) : blank(`There is no agent "${wanted}"`)),
  );
}
