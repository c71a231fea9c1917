import { chromium } from "playwright-core";

/** Headless Chromium: the one that `CHROMIUM` names, or `chromium` on the PATH. */
export async function launchBrowser() {
  const which = new Deno.Command("sh", { args: ["-c", "command -v chromium"] });
  const executablePath = Deno.env.get("CHROMIUM") ||
    new TextDecoder().decode(which.outputSync().stdout).trim();
  if (!executablePath) throw new Error("install chromium, or set CHROMIUM to a browser's path");
  const browser = await chromium.launch({
    executablePath,
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--disable-quic",
      "--disable-gpu",
    ],
  });
  return {
    version: browser.version(),
    /** A tab with storage of its own. It notes each request, and each fault that a script logs. */
    async tab(options = {}) {
      const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
      const [requests, faults]: [string[], string[]] = [[], []];
      page.setDefaultTimeout(30_000);
      page.on("request", (request) => requests.push(request.url()));
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
      return { page, requests, faults };
    },
    [Symbol.asyncDispose]: () => browser.close(),
  };
}
