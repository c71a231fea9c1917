# Finds and ends what ctx started. Deno may not read /proc, and nothing in a killed process can act,
# so this part is a shell script. It needs only POSIX sh, awk and grep, and on macOS ps.
#
#   list MARK [PID:AGE]...   prints the living members of a family
#   end MARK [PID:AGE]...    ends them
#   watch MARK               reads "+PID" and "-PID" lines, and ends the family when its input closes
#
# A family is every process whose environment has CTX_FAMILY=MARK..., each PID with its process
# group, and whatever descends from any of those. AGE is how many seconds ago PID started, which tells
# it from a later process with the same id. It is empty for a PID that is known to be ours.

# One line for each process: pid, parent, group, state, age in seconds, and 1 if it has the mark.
table() {
  if [ -r /proc/self/stat ]; then
    {
      grep -las "CTX_FAMILY=$1" /proc/[0-9]*/environ
      grep -has '' /proc/uptime /proc/[0-9]*/stat
    } | awk '
      /^\/proc/ { split($0, path, "/"); marked[path[3]] = 1; next }
      !uptime { uptime = $1; next }
      # The name, in brackets, may hold anything. Start times are in hundredths of a second.
      { pid = $1; if (sub(/.*\) /, "")) print pid, $2, $3, $1, int(uptime - $20 / 100), (pid in marked) }'
  else
    ps -axEww -o pid= -o ppid= -o pgid= -o stat= -o etime= -o command= | MARK=$1 awk '{
      n = split("0:0:" $5, t, /[-:]/)
      age = t[n] + 60 * t[n - 1] + 3600 * t[n - 2] + 86400 * t[n - 3]
      print $1, $2, $3, $4, age, (index($0, "CTX_FAMILY=" ENVIRON["MARK"]) > 0)
    }'
  fi
}

members() {
  table "$1" | awk -v roots="$2" '
    { parent[$1] = $2; group[$1] = $3; age[$1] = $5; if ($4 ~ /^[ZX]/) dead[$1]; if ($6) found[$1] }
    END {
      if (!NR) exit 1
      for (n = split(roots, list, " "); n; n--) {
        split(list[n], root, ":"); id = root[1]; since = root[2]
        if (since != "") {
          # The id was used again, or the machine or container has restarted since.
          if (id in age && (age[id] < since - 3 || age[id] > since + 3)) continue
          if (1 in age && age[1] < since - 3) continue
        }
        for (pid in group) if (pid == id || group[pid] == id) found[pid]
      }
      do {
        grew = 0
        for (pid in parent) if (!(pid in found) && parent[pid] in found) { found[pid]; grew = 1 }
      } while (grew)
      for (pid in found) if (!(pid in dead)) print pid
    }'
}

end() {
  pids=$(members "$1" "$2")
  [ -n "$pids" ] || return 0
  # A moment in which git, for one, removes its lock files.
  kill -s TERM $pids
  sleep 0.1
  # Those that lost their parent meanwhile are still ours, and one may fork while it is being listed.
  for _ in 1 2 3 4 5 6 7 8 9 10; do
    pids=$(members "$1" "$2 $(echo $pids)")
    [ -n "$pids" ] || return 0
    kill -s KILL $pids
  done
}

mode=$1 mark=$2
shift 2
case $mode in
list) members "$mark" "$*" ;;
end) end "$mark" "$*" ;;
watch)
  trap '' HUP INT QUIT TERM
  live=' '
  while read -r line; do
    pid=${line#?}
    case $line in
    +*) live="$live$pid " ;;
    -*) case $live in *" $pid "*) live="${live%% $pid *} ${live#* $pid }" ;; esac ;;
    esac
  done
  end "$mark" "$live"
  ;;
esac
