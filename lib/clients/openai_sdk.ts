// The build swaps this module for scripts/light_openai.ts's, whose client has no resources.
export { OpenAI } from "openai/client";
