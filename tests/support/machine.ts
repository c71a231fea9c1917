// What tests ask of the machine that they run on.

/** Whether a process is running. One that nobody has reaped yet is not. */
export function isAlive(pid) {
  if (Deno.build.os === "linux") {
    try {
      return !/\) Z /.test(Deno.readTextFileSync(`/proc/${Number(pid)}/stat`));
    } catch {
      return false;
    }
  }
  const { stdout } = new Deno.Command("ps", { args: ["-o", "stat=", "-p", String(pid)] })
    .outputSync();
  return /^\s*[^Z\s]/.test(new TextDecoder().decode(stdout));
}

/** The cache that holds the project's packages. */
export function denoDir() {
  const { stdout } = new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).outputSync();
  return JSON.parse(new TextDecoder().decode(stdout)).denoDir;
}

/** Different ports on loopback, none of which is in use. */
export function freePorts(count) {
  const listeners = Array.from(
    { length: count },
    () => Deno.listen({ hostname: "127.0.0.1", port: 0 }),
  );
  return listeners.map((listener) => {
    listener.close();
    return listener.addr.port;
  });
}
