# shellcheck shell=bash
# Builds a kernel tree's perf with sanitizers and coverage, and links the harnesses of fuzz/perf with it.

# shellcheck source=scripts/lib/debian.sh
source "$ROOT/scripts/lib/debian.sh"

# perf reads unaligned records on purpose, and its lists and trees compute with null pointers.
PERF_SANITIZERS=('-fsanitize=address,undefined' '-fno-sanitize=alignment,null,object-size,pointer-overflow')

# Prints the folder of Debian's newest source, of which it unpacks what perf needs.
newest_perf_tree() {
    local archive tree
    archive=$(debian_source newest) || exit
    tree=$CACHE/perf/$(basename "$archive" .tar.xz)
    if [[ ! -d $tree ]]; then
        say "unpacking $archive"
        rm -rf "$tree.new" && mkdir -p "$tree.new"
        tar -xf "$archive" -C "$tree.new" --strip-components=1 --wildcards --no-wildcards-match-slash \
            '*/Makefile' '*/tools' '*/scripts' '*/include' '*/arch/*/tools' '*/arch/*/include' || die "cannot unpack $archive"
        mv "$tree.new" "$tree"
    fi
    echo "$tree"
}

# build_perf TREE FOLDER: leaves the ordinary command in FOLDER/perf.
build_perf() {
    # A function that is not inlined can title a finding. clang 14's ASan dies at random in a position-independent program.
    local flags=(-O1 -gdwarf-4 -gline-tables-only -w -U_FORTIFY_SOURCE -fno-inline-functions -fno-optimize-sibling-calls -fno-pie
        "${PERF_SANITIZERS[@]}" '-fsanitize-coverage=inline-8bit-counters,pc-table'
        -fprofile-instr-generate -fcoverage-mapping "-fprofile-list=$2/measured-files.txt")
    local without=(JEVENTS LIBPYTHON LIBPERL LIBBPF LIBDW DWARF LIBUNWIND LIBLLVM LIBBFD CAPSTONE LIBPFM LIBDEBUGINFOD SLANG JVMTI
        LIBNUMA LIBAUDIT LIBCRYPTO LIBCAP BABELTRACE2 LIBBABELTRACE DEMANGLE SDT RUST SHELLCHECK PERF_READ_VDSO32 PERF_READ_VDSOX32)
    without=("${without[@]/#/NO_}")
    [[ -x $2/perf ]] || say "building perf in $2; the first time takes about 4 minutes on 2 cores"
    cp -p "$ROOT/fuzz/perf/measured-files.txt" "$2"
    if ! (
        unset CFLAGS MAKEFLAGS
        LDFLAGS=-no-pie LLVM_PROFILE_FILE=/dev/null make -C "$1/tools/perf" -f Makefile.perf -j "$(nproc)" O="$2" CC=clang \
            WERROR=0 DEBUG=1 BUILD_BPF_SKEL=0 "${without[@]/%/=1}" EXTRA_CFLAGS="${flags[*]}" "$2/perf"
    ) >"$2/build.log" 2>&1; then
        tail -n 30 "$2/build.log" >&2
        die "perf did not build; the log is $2/build.log"
    fi
}
