#!/usr/bin/env bash
# The exported symbols, the man pages, the completion and the manual's links agree with the code.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"
need nm readelf mandoc
library=$BUILD_DIR/src/libperfuzz.so

cat "$SOURCE_DIR"/include/perfuzz/*.h | tr '\n' ' ' | grep -oE 'PFZ_API [^;(#]*\(' | grep -oE 'pfz_[a-z_]+\(' | tr -d '(' | sort >declared
(($(wc -l <declared) > 40)) || fail "the headers were not understood"
nm -D --defined-only "$library" | awk '$2 != "A" { print $3 }' >exported
expect_equal "$(grep -v '@@PERFUZZ_[0-9.]*$' exported)" ''
sed 's/@.*//' exported | sort | diff declared - || fail "src/package/libperfuzz.map and the headers differ"
expect_equal "$(readelf -d "$library" | grep -oE '\[lib.*\]' | xargs)" '[libc.so.6] [libperfuzz.so.0]'
expect_equal "$(nm -g --defined-only "$BUILD_DIR/libperfuzz.a" | awk 'NF == 3 && $3 !~ /^(pfz_|__)/')" ''

for page in "$BUILD_DIR"/man/* "$SOURCE_DIR/docs/man/libperfuzz.3"; do
    expect_exit 0 mandoc -T lint -W warning "$page"
    mandoc -T ascii -O width=1000 "$page" | sed 's/.\x08//g' >"${page##*/}"
done
while read -r function; do expect_text libperfuzz.3 "$function("; done <declared
while read -r operation; do
    grep -qE "^ +(.*, )?$operation\\b" perfuzz-program.5 || fail "docs/programs.md lacks $operation"
done < <(sed -nE 's/^OP\([A-Z]+, *([a-z_]+),.*/\1/p' "$SOURCE_DIR/src/common/prog/ops.def")

# shellcheck source=src/package/completion.bash
source "$SOURCE_DIR/src/package/completion.bash"
completed() {
    COMP_WORDS=("$PERFUZZ" "$@") COMP_CWORD=$#
    _perfuzz
    echo "${COMPREPLY[*]}"
}
while read -ra command; do
    expect_exit 0 "$PERFUZZ" "${command[@]}" --help
    expect_text perfuzz.1 "$(tail -n 1 stdout | sed 's/^ *//')"
    for option in $(completed "${command[@]}" --); do expect_text perfuzz.1 "$option"; done
    [[ " $(completed "${command[@]:0:${#command[@]}-1}" '') " == *" ${command[-1]} "* ]] || fail "${command[*]} is not completed"
done < <("$PERFUZZ" --help | sed -n 's/^  \([a-z][a-z -]*[a-z]\)  .*/\1/p')
expect_equal "$(completed fuzz --ke)" --kernel
expect_equal "$(completed fuzz --accel t)" 'tcg tcg-multi'
expect_equal "$(completed attr gen --format = j)" json
expect_equal "$(completed path a)" afl-mutator
ln -s "$PERFUZZ" 'a b'
expect_equal "$(PERFUZZ='./a\ b' completed doc)" doctor
expect_equal "$(completed repro --kernel '')$(completed data fuzz -- perf --)$(completed nonsense '')" ''

cd "$SOURCE_DIR"
for page in README.md docs/*.md; do
    if grep -qE '^```(sh|console)$' "$page"; then
        grep -qE "^(.*=.* )?run_page $page$|blocks $page sh" tests/manual/*.sh || fail "no test runs the commands of $page"
    fi
    [[ $page == README.md ]] || grep -qF "($page)" README.md || fail "the README does not lead to $page"
    while IFS='#' read -r file heading; do
        file=$(dirname "$page")/${file:-${page##*/}}
        [[ -e $file ]] || fail "$page links to $file"
        [[ -z $heading ]] || sed -n 's/^#\+ //p' "$file" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-' | grep -x -- "$heading" >/dev/null ||
            fail "$page links to $file#$heading"
    done < <(grep -oE '\]\([^):]+\)' "$page" | sed 's/^](//; s/)$//')
done
