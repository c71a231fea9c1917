// promptfoo's own providers stop at a tool's result, so the bare loop does the job for it.
import { answer } from "./bare_loop.mjs";

export default class {
  constructor({ config }) {
    this.url = config.url;
  }

  id() {
    return "bare-loop";
  }

  async callApi(task) {
    return { output: await answer(this.url, task) };
  }
}
