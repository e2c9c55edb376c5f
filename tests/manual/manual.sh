# shellcheck shell=bash
# Sourced by the tests that run the manual's commands, after tests/support/test.sh.

# blocks PAGE LANGUAGE: prints the contents of the page's code blocks in that language.
blocks() {
    awk -v start="^\`\`\`($2)$" '/^```/ { shown = $0 ~ start; next } shown' "$SOURCE_DIR/$1"
}

# shortened COMMAND: the same, but for a second, unless it hunts in a driver. A parser gets enough runs to be past its seeds.
shortened() {
    sed -E '/--module .* --first/s/$/ --no-schedules --seed 1/; /--module .* --first/b
        s/^perfuzz fuzz /&--no-minimize /
        s/(data fuzz) --time [0-9]+/\1 --runs 140/; s/(--time |-max_total_time=|afl-fuzz -V )[0-9]+/\11/; s|^scripts/quickstart|& --time 1|
        s,^(scripts/(test|soak|bench-[a-z]+|fuzz-corpus|fuzz-perf))( .*|$),\1 --help,' <<<"$1"
}

run_command() {
    local code=0
    [[ $1 != *--this-kernel* ]] || fail "this may run only in a guest: $1"
    echo "at $SECONDS s: $1"
    eval "$(shortened "$1")" >stdout 2>stderr </dev/null || code=$?
    cat stdout >>printed
    # One second is too short for the walk through the attr.
    [[ $code != 125 || $1 != *'perfuzz compare'* ]] || { expect_text stderr 'give it more time' && code=0; }
    # The made-up tree's patch is of no kernel.
    [[ $code != 125 || $1 != *'perfuzz fuzz'*--patch* ]] || { expect_text stderr 'no changed line or function' && code=0; }
    # A finding is a result like any other.
    ((code == 0)) || [[ $code == 1 && $1 =~ perfuzz\ (fuzz|repro|minimize|compare|[a-z]+\ (fuzz|check))|scripts/(quickstart|slurm) ]] ||
        fail "exit code $code: $1"
}

# run_page PAGE: in a console block, each line but "…" must be among what the command before it prints.
run_page() {
    local line commands=0
    # shellcheck disable=SC2162 # a backslash continues a line
    while read line; do
        [[ $line && $line != \#* ]] || continue
        run_command "$line"
        commands=$((commands + 1))
    done < <(blocks "$1" sh)
    while IFS= read -r line; do
        if [[ $line == '$ '* ]]; then
            run_command "${line:2}"
            commands=$((commands + 1))
        elif [[ $line != … ]]; then
            grep -qxF -- "$line" stdout stderr || fail "$1 shows a line that was not printed: $line"
        fi
    done < <(blocks "$1" console)
    ((commands)) || fail "$1 has no command"
}

# copy_checkout FOLDER
copy_checkout() {
    mkdir "$1"
    cp -r "$SOURCE_DIR"/{CMakeLists.txt,LICENSE,README.md,corpus,docs,fuzz,include,scripts,src,tests} "$1"
}

# stand_in PATH <SCRIPT
stand_in() {
    mkdir -p "$(dirname "$1")"
    { echo '#!/usr/bin/env bash' && cat; } >"$1"
    chmod +x "$1"
}

# Puts the built command on the PATH.
use_built_command() {
    mkdir -p "$SCRATCH/bin"
    ln -s "$PERFUZZ" "$SCRATCH/bin/perfuzz"
    PATH=$SCRATCH/bin:$PATH
}
