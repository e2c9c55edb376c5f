#!/usr/bin/env bash
# Where names come from: binaries that binutils have made, each with one sample at an address that they tell.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"
need gcc g++ objcopy objdump nm strip xz zstd c++filt addr2line jq {aarch64,i686,s390x}-linux-gnu-{gcc,objdump}
export HOME=$SCRATCH
mkdir -p root/app

# expect_name NAME user|kernel PATH START OFFSET IP [OPTION...]
expect_name() {
    "$BUILD_DIR/tests/profile/one_sample" one.data "${@:2:5}"
    expect_exit 0 "$PERFUZZ" data export --format folded --symfs root "${@:7}" one.data
    expect_equal "$(<stdout)" ":1;$1 7"
}

# offset_of FILE LABEL [TOOL_PREFIX]: in hex, as objdump has it.
offset_of() {
    "${3:-}objdump" -dF "$1" | grep -F " <$2> (File Offset" | sed -n 's/^[0-9a-f]* <.*Offset: 0x\(.*\)):$/\1/p' | head -n 1
}

# expect_in_demo NAME OFFSET [OPTION...]
expect_in_demo() {
    expect_name "$1" user /app/demo 0 0 "$2" "${@:3}"
}

cat >demo.c <<'C'
int helper(int);
static inline __attribute__((always_inline)) int inlined(volatile int *n) { return *n; }
__attribute__((noinline)) static int hidden(volatile int *n) { return inlined(n); }
int cxx(int n) __asm__("_ZN4demo5outerEi"), rust(int n) __asm__("_RINvC4demo3sumAhj20_EB2_");
int cxx(int n) { return helper(n) + hidden(&n); }
int rust(int n) { return n + 1; }
C

for tools in '' '-fcf-protection -Wl,-z,ibtplt' i686-linux-gnu- s390x-linux-gnu- aarch64-linux-gnu- \
    'aarch64-linux-gnu- -mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt'; do
    read -ra options <<<"$tools"
    prefix=
    [[ $tools != [a-z]* ]] || { prefix=${options[0]} && options=("${options[@]:1}"); }
    "${prefix}gcc" -O1 -shared -fPIC -nostdlib "${options[@]}" demo.c -o root/app/demo
    expect_in_demo helper@plt "$(offset_of root/app/demo helper@plt "$prefix")"
done

for id in sha1 none; do
    gcc -O1 -g -shared -fPIC -nostdlib "-Wl,--build-id=$id" demo.c -o whole
    hidden=$(offset_of whole hidden)
    objcopy --only-keep-debug whole demo.debug
    objcopy --strip-all --add-gnu-debuglink=demo.debug whole root/app/demo
    expect_in_demo "demo+0x$hidden" "$hidden"
    expect_text stderr 'no names from /app/demo for 1 sample: root/app/demo is stripped; install its debug symbols'
    for folder in root/app root/app/.debug root/usr/lib/debug/app; do
        install -D -t "$folder" demo.debug
        expect_in_demo hidden "$hidden"
        expect_in_demo 'hidden (demo.c:3);inlined (demo.c:2)' "$hidden" --inline --lines
        expect_equal "$(<stderr)" ''
        # That of another build gives no name.
        gcc -O1 -shared -fPIC -nostdlib "-Wl,--build-id=$id" -Dhidden=other demo.c -o "$folder/demo.debug"
        expect_in_demo "demo+0x$hidden" "$hidden"
        expect_text stderr "$folder/demo.debug has another build id"
        rm "$folder/demo.debug"
    done
done

xz -c demo.debug >mini.xz
objcopy --strip-all --add-section .gnu_debugdata=mini.xz whole root/app/demo
expect_in_demo hidden "$hidden"

cp whole root/app/demo
expect_in_demo 'hidden;inlined' "$hidden" --inline
expect_in_demo 'hidden (demo.c:3)' "$hidden" --lines
expect_exit 0 "$PERFUZZ" data export --json --symfs root --lines --inline one.data
expect_equal "$(jq -c '[.frames[] | .line, .inlined]' stdout)" '[2,true,3,null]'
expect_exit 0 "$PERFUZZ" data export --symfs root --lines one.data
expect_text stdout " $PWD/demo.c"
expect_text stdout "0x$hidden 3 7"
PATH=/nowhere expect_exit 1 "$PERFUZZ" data export --symfs root --lines one.data
expect_text stderr 'cannot run addr2line'

expect_in_demo demo::outer "$(offset_of whole _ZN4demo5outerEi)"
expect_in_demo _ZN4demo5outerEi "$(offset_of whole _ZN4demo5outerEi)" --no-demangle
expect_in_demo 'demo::sum::<[u8: 32]>' "$(offset_of whole _RINvC4demo3sumAhj20_EB2_)"

g++ -O1 -g -shared -fPIC -nostdlib -x c++ - -o root/app/demo <<'C'
namespace { inline __attribute__((always_inline)) int inner(volatile int *n) { return *n; } }
extern "C" int outer(volatile int *n) { return inner(n); }
C
expect_in_demo 'outer;inner' "$(offset_of root/app/demo outer)" --inline
strip -g root/app/demo
expect_in_demo outer "$(offset_of root/app/demo outer)" --inline
expect_text stderr 'no source lines from /app/demo: build it with -g'

cp whole root/app/demo
# As `perf inject --jit` writes them: e_phnum is 0.
printf '\0\0' | dd of=root/app/demo bs=1 seek=56 conv=notrunc status=none
expect_in_demo hidden "$hidden"

echo 'no program' >root/app/demo
expect_in_demo demo+0x10 10
expect_text stderr 'root/app/demo is of no use: not an ELF file'

gcc -O1 -c demo.c -o demo.ko
at=$(nm demo.ko | awk '/_RINv/ { print substr($1, 9) }')
for packer in cat xz zstd; do
    "$packer" <demo.ko >root/app/demo.ko
    expect_name 'demo::sum::<[u8: 32]>' kernel /app/demo.ko ffffffff00000000 0 "ffffffff$at"
done

mkdir root/tmp
printf '5000 10 generated\r\n50' >root/tmp/perf-1.map
expect_name generated user //anon 1000 0 5001
