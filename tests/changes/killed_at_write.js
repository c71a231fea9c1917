// Runs the built bundle and SIGKILLs it just before its Nth rename or removal. KILL_AT is N.
let left = Number(Deno.env.get("KILL_AT"));

for (const name of ["renameSync", "removeSync"]) {
  const real = Deno[name];
  Deno[name] = (...args) => {
    if (--left === 0) Deno.kill(Deno.pid, "SIGKILL");
    return real(...args);
  };
}

await import("../../dist/ctx.js");
