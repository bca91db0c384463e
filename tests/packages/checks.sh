# shellcheck shell=bash
# What each installation must be able to do. `redis-cli` and `ironbloom` come from the PATH, and
# the server is on PORT.

export PORT=${PORT:-6379}
export REDIS_URL=redis://127.0.0.1:$PORT

fail() { echo "FAILED: $*" >&2 && exit 1; }

# Usage: expect OUTPUT COMMAND...
expect() {
    local output
    output=$("${@:2}") || fail "${*:2}"
    [[ $output == "$1" ]] || fail "${*:2} gave '$output', and not '$1'"
}

ask() { redis-cli -p "$PORT" "$@"; }

# Usage: info SECTION FIELD
info() { ask INFO "$1" 2>/dev/null | tr -d '\r' | sed -n "s/^$2://p"; }

# Usage: await SECTION FIELD VALUE
await() {
    for _ in {1..600}; do
        if [[ $(info "$1" "$2") == "$3" ]]; then return; fi
        sleep 0.1
    done
    fail "$2 did not become $3"
}

addresses() { seq -f 'user%g@example.com' 20000; }

fill() {
    addresses | gzip | ironbloom load blocked -
    printf '%s\n' 'CF.ADD cuckoo a' 'CMS.INITBYDIM counts 100 3' 'CMS.INCRBY counts a 7' \
        'TOPK.RESERVE top 3' 'TOPK.ADD top a' 'TDIGEST.CREATE times' 'TDIGEST.ADD times 1 2 3' |
        ask >/dev/null
}

# Usage: check_filled VERSION
check_filled() {
    await persistence loading 0
    expect "$1" info bf bf_ironbloom_version
    expect "ironbloom $1" ironbloom --version
    expect 20000 ironbloom check blocked --count < <(addresses)
    expect user7@example.com ironbloom check blocked <<<$'nobody@example.com\nuser7@example.com'
    expect 1 ask CF.EXISTS cuckoo a
    expect 7 ask CMS.QUERY counts a
    expect a ask TOPK.LIST top
    expect 2 ask TDIGEST.QUANTILE times 0.5
}
