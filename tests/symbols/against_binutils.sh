#!/usr/bin/env bash
# Each instruction gets the name that objdump gives it, in both ELF classes and byte orders.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"
need gcc objdump readelf {i686,s390x}-linux-gnu-{gcc,objdump}

cat >code.c <<'END'
static int hidden(int n) { return n * 3; }
int shown(int n) { return hidden(n) + 1; }
int __alias(int n) __attribute__((alias("shown")));
int feeble(int n) __attribute__((weak, alias("shown")));
int data = 1;
void _start(void) { for (;;) data = shown(data); }
END

# check TOOL_PREFIX COMPILER_OPTION...
check() {
    local prefix=$1
    "${prefix}gcc" -nostdlib -Wl,--build-id "${@:2}" code.c -o code
    # The first and the last byte of each function, as "OFFSET NAME".
    local name offset size
    "${prefix}objdump" -dF code | sed -n 's/^[0-9a-f]* <\(.*\)> (File Offset: \(.*\)):$/\2 \1/p' |
        while read -r offset name; do
            [[ $name =~ ^(hidden|_start|shown|__alias)$ ]] || continue
            size=$(readelf -sW code | awk -v name="$name" '$8 == name && !seen++ { print $3 }')
            printf '%x %s\n' "$offset" "${name/__alias/shown}" $((offset + size - 1)) "${name/__alias/shown}"
        done >expected
    expect_equal "$(wc -l <expected)" 6
    echo "0 ?" >>expected
    expect_exit 0 "$BUILD_DIR/tests/symbols/symbol_lookup" code <expected
    expect_equal "$(<stdout)" "$(readelf -n code | sed -n 's/.*Build ID: //p' && cut -d' ' -f2 expected)"
}

for prefix in "" i686-linux-gnu- s390x-linux-gnu-; do
    check "$prefix" -static
    check "$prefix" -shared -fPIC -Wl,--build-id=md5
done
check s390x-linux-gnu- -m31 -static
