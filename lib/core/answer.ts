// What follows a response that has no calls.
import { messageOf } from "../base/errors.ts";
import { type JsonObject, parseJson } from "../base/json.ts";
import { compileSchema } from "../base/json_schema.ts";
import { oneLine } from "../base/text.ts";
import { cutByBudget } from "./budgets.ts";
import { citationsIn } from "./citations.ts";
import { failure } from "./ending.ts";
import type { EventBody, EventOf } from "./events.ts";
import type { RunPlan } from "./plan.ts";
import { passagesShown } from "./shown.ts";
import type { RunState } from "./state.ts";

/** How many times a model may correct an answer that does not fit the schema. */
const MAX_REPAIRS = 2;

/** The JSON in an answer, out of its code fence if it has one, and what is wrong with it. */
export function checkOutput(answer: string, schema: JsonObject): { json: string; faults: string } {
  const trimmed = answer.trim();
  const fenced = trimmed.startsWith("```") && trimmed.endsWith("```");
  const json = fenced ? trimmed.slice(3, -3).replace(/^json/i, "").trim() : trimmed;
  try {
    return { json, faults: compileSchema(schema)(parseJson(json, "the answer")).join("; ") };
  } catch (error) {
    return { json, faults: messageOf(error) };
  }
}

/** The citations are stored, since only a run that is driven has its earlier runs at hand. */
function completed(state: RunState, output: string, structured?: true): EventBody {
  const citations = citationsIn(structured ? JSON.parse(output) : output, passagesShown(state));
  return {
    type: "run_completed",
    output,
    ...structured && { structured },
    ...citations.length && { citations },
  };
}

/** Completes the run, asks for a repair or for the rest, or fails. */
export function conclude(
  plan: RunPlan,
  state: RunState,
  response: EventOf<"model_responded">,
): EventBody {
  const { outputSchema, model } = plan.agent;
  const fail = (code: string, message: string, hint: string) =>
    failure(state, { code, message, hint });
  if (response.stop === "refusal") {
    const said = response.text && `: ${oneLine(response.text, 500)}`;
    return fail("refusal", `the model refused${said}`, "rephrase the task");
  }
  if (response.stop === "length") {
    const spent = cutByBudget(plan, state, response);
    if (spent && spent !== "share") return failure(state, spent);
    if (spent || state.resumedAt > response.sequence) return { type: "output_continued" };
    return fail(
      "output_cut_off",
      "the model's output was cut off at its token limit",
      `resume the run to get the rest; for new runs, raise max_output_tokens in [models.${model.alias}]`,
    );
  }

  const answer = state.answerSoFar + response.text;
  if (!outputSchema) return completed(state, answer);
  const { json, faults } = checkOutput(answer, outputSchema);
  if (!faults) return completed(state, json, true);
  if (state.repairs < MAX_REPAIRS) {
    const feedback =
      `That answer does not fit the schema: ${faults}\nReply with the corrected JSON alone.`;
    return { type: "output_rejected", feedback };
  }
  return fail(
    "invalid_output",
    `the answer does not fit the output schema after ${MAX_REPAIRS} repairs: ${faults}`,
    "simplify the schema, or describe it in the prompt",
  );
}
