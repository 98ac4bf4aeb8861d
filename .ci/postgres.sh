# Defines functions that run a temporary PostgreSQL server, which listens only on a socket in its directory.

find_postgres() {
  find /usr/lib/postgresql -name pg_ctl 2>/dev/null | sort --version-sort | tail -n 1
}

# PostgreSQL does not run as root.
run_pg_ctl() {
  local as_user=()
  if ((EUID == 0)); then as_user=(runuser -u nobody --); fi
  (cd "$postgres_directory" && "${as_user[@]}" "$(find_postgres)" --pgdata data --silent "$@")
}

# Creates the directory $1, whose parent every user must be able to enter.
start_postgres() {
  if [[ -z $(find_postgres) ]]; then
    local as_root=()
    if ((EUID != 0)); then as_root=(sudo); fi
    "${as_root[@]}" apt-get update --quiet=2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install --quiet=2 --yes postgresql
  fi
  postgres_directory=$1
  mkdir --mode=700 "$postgres_directory"
  if ((EUID == 0)); then chown nobody "$postgres_directory"; fi
  run_pg_ctl initdb --options "--auth=trust --username=tidymod --encoding=UTF8 --no-locale --no-sync"
  run_pg_ctl start --log server.log --options "-k $postgres_directory -c listen_addresses= -c fsync=off"
  export TIDYMOD_TEST_POSTGRES="host=$postgres_directory user=tidymod dbname=postgres"
}

stop_postgres() {
  if [[ -f ${postgres_directory:-}/data/postmaster.pid ]]; then run_pg_ctl stop --mode immediate; fi
}
