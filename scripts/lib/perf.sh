# shellcheck shell=bash
# Builds a kernel tree's perf with sanitizers and coverage, and links the harnesses of fuzz/perf with it.

# shellcheck source=scripts/lib/debian.sh
source "$ROOT/scripts/lib/debian.sh"

# perf reads unaligned records on purpose, and its lists and trees compute with null pointers.
PERF_SANITIZERS=('-fsanitize=address,undefined' '-fno-sanitize=alignment,null,object-size,pointer-overflow')

# perf_tree RELEASE|newest: prints the folder of Debian's source, of which it unpacks what perf needs.
perf_tree() {
    local archive tree
    install_packages xz-utils
    archive=$(debian_source "$1") || exit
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

# perf_folder TREE: where it is built.
perf_folder() {
    echo "$CACHE/perf/build-$(sha256sum <<<"$1" | cut -c 1-12)"
}

# build_perf TREE: leaves the ordinary command in its folder.
build_perf() {
    set -- "$1" "$(perf_folder "$1")"
    [[ $1$2 != *[[:space:]:]* ]] || die "perf cannot be built from '$1' or in '$2': its Makefile takes no space or colon"
    install_packages make flex bison pkgconf binutils libelf-dev libtraceevent-dev libzstd-dev zlib1g-dev liblzma-dev
    mkdir -p "$2"
    # A function that is not inlined can title a finding. clang 14's ASan dies at random in a position-independent program.
    local flags=(-O1 -gdwarf-4 -gline-tables-only -w -U_FORTIFY_SOURCE -fno-inline-functions -fno-optimize-sibling-calls -fno-pie
        "${PERF_SANITIZERS[@]}" '-fsanitize-coverage=inline-8bit-counters,pc-table'
        -fprofile-instr-generate=/dev/null -fcoverage-mapping "-fprofile-list=$2/measured-files.txt")
    local without=(JEVENTS LIBPYTHON LIBPERL LIBBPF LIBDW DWARF LIBUNWIND LIBLLVM LIBBFD CAPSTONE LIBPFM LIBDEBUGINFOD SLANG JVMTI
        LIBNUMA LIBAUDIT LIBCRYPTO LIBCAP BABELTRACE2 LIBBABELTRACE DEMANGLE SDT RUST SHELLCHECK PERF_READ_VDSO32 PERF_READ_VDSOX32)
    without=("${without[@]/#/NO_}")
    [[ -x $2/perf ]] || say "building perf in $2; the first time takes about 4 minutes on 2 cores"
    # Every object depends on its time.
    cmp -s "$ROOT/fuzz/perf/measured-files.txt" "$2/measured-files.txt" || cp "$ROOT/fuzz/perf/measured-files.txt" "$2"
    if ! (
        unset CFLAGS MAKEFLAGS
        flock 9
        LDFLAGS=-no-pie make -C "$1/tools/perf" -f Makefile.perf -j "$(nproc)" O="$2" CC=clang \
            WERROR=0 DEBUG=1 BUILD_BPF_SKEL=0 "${without[@]/%/=1}" EXTRA_CFLAGS="${flags[*]}" "$2/perf"
    ) >"$2/build.log" 2>&1 9>"$2/build.lock"; then
        tail -n 30 "$2/build.log" >&2
        die "perf did not build; the log is $2/build.log"
    fi
}

# make_symfs FOLDER: a kernel's symbols and a program, at the places that the mutator's files name.
make_symfs() {
    mkdir -p "$1/usr/bin" "$1/usr/lib"
    printf 'ffffffff8100%s\n' '0000 T _text' '1000 T first' '1030 t second' '1060 T schedule' 'f000 T _etext' >"$1/kallsyms"
    clang -x c -O1 -fno-inline -fPIC -shared -nostdlib -o "$1/usr/bin/demo" - <<'C' || die "clang cannot link a program"
int leaf(int n) { return n > 3 ? n - 1 : n; }
int walk(int (*f)(int), int n) { while (n-- > 0) n = f(n); return n; }
int top(int n) { return n ? walk(leaf, n) + top(n - 1) : 0; }
C
    cp "$1/usr/bin/demo" "$1/usr/lib/libdemo.so"
}

# link_harness FOLDER NAME COMPILER ENGINE [ARGUMENT...]: makes FOLDER/harness/NAME of fuzz/perf/ENGINE.c and perf's objects.
link_harness() {
    local to=$1/harness part libraries needed compile=(clang -O2 -g -D_GNU_SOURCE -I "$ROOT/src" -I "$ROOT/fuzz" -c)
    [[ ! -x $to/$2 || -n $(find "$1/perf" "$ROOT/fuzz/perf" "$FUZZ_BUILD/tools/fuzz/"*.a -newer "$to/$2" -print -quit) ]] || return 0
    say "linking ${to#"$PWD"/}/$2"
    mkdir -p "$to"
    mapfile -t libraries < <(find "$1" -maxdepth 2 -name 'lib*.a' ! -path '*/feature/*')
    mapfile -t needed < <(readelf -d "$1/perf" | sed -n 's/.*(NEEDED).*\[\(lib.*\)\]/-l:\1/p')
    {
        ld -r -o "$to/perf.o" "$1/perf-in.o" --whole-archive "${libraries[@]}" &&
            objcopy --redefine-sym={main=perf_main,exit=perf_exit,fclose=perf_fclose,atexit=perf_atexit} "$to/perf.o" &&
            "${compile[@]}" "$ROOT/fuzz/perf/bounds.c" -DAT_END -o "$to/end.o" &&
            for part in bounds worker failures "$4"; do "${compile[@]}" "$ROOT/fuzz/perf/$part.c" -o "$to/$part.o" || exit; done &&
            AFL_QUIET=1 "$3" -no-pie -fsanitize=fuzzer "${PERF_SANITIZERS[@]}" -fprofile-instr-generate -o "$to/$2.new" \
                "$to"/{bounds,perf,end,worker,failures,"$4"}.o "${@:5}" "${needed[@]}" && mv "$to/$2.new" "$to/$2"
    } >"$to/link.log" 2>&1 || { tail -n 30 "$to/link.log" >&2 && die "the harness did not link; the log is $to/link.log"; }
}
