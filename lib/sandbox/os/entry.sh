# The first program inside a sandbox: sets the limits and the environment, and runs its arguments.
#
# The program's variables arrive as CTX_SET_NAME, so that one such as LD_PRELOAD has no effect on what
# runs outside the sandbox, and so that no secret stands in a command line.

if [ -n "$CTX_RELAY" ]; then
  # The relay stays in the background. Its first line, once it listens, is its port.
  CTX_PORT=$({ eval "$CTX_RELAY" </dev/null 2>/dev/null & } | { read -r port; echo "$port"; })
  [ -n "$CTX_PORT" ] || { echo "ctx-sandbox: the relay to the proxy did not start" >&2; exit 125; }
fi
if [ -n "$CTX_PORT" ]; then
  for name in http_proxy https_proxy HTTP_PROXY HTTPS_PROXY; do
    export "$name=http://127.0.0.1:$CTX_PORT"
  done
  export no_proxy=localhost,127.0.0.1,::1 NO_PROXY=localhost,127.0.0.1,::1 NODE_USE_ENV_PROXY=1
fi

# A limit that is lower already stays. Shells differ on the letter for processes.
{
  ulimit -c 0
  ulimit -d "$CTX_MEMORY_KB"
  ulimit -f "$CTX_FILE_BLOCKS"
  [ -z "$CTX_PROCESSES" ] || ulimit -u "$CTX_PROCESSES" || ulimit -p "$CTX_PROCESSES"
} 2>/dev/null

for CTX_NAME in $CTX_NAMES; do
  eval "export $CTX_NAME=\"\$CTX_SET_$CTX_NAME\""
  unset "CTX_SET_$CTX_NAME"
done
unset CTX_NAMES CTX_RELAY CTX_PORT CTX_MEMORY_KB CTX_FILE_BLOCKS CTX_PROCESSES OLDPWD

command -v -- "$1" >/dev/null || { echo "ctx-sandbox: $1 was not found" >&2; exit 125; }
# In a subshell, `exec` runs a program and never a builtin, and this shell stays to reap orphans.
(exec "$@")
exit
