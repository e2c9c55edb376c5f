# shellcheck shell=bash
# Downloads from any of Debian's suites, with package lists of its own. It installs nothing.

DEBIAN_SUITES=(bullseye bookworm trixie forky)

# debian_open ARCH: fetches the lists into the scratch folder $DEBIAN, which goes when the script ends.
debian_open() {
    local mirror security suite source='deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
    command -v apt-get >/dev/null || die "no apt here; give perfuzz any bzImage with --kernel"
    mkdir -p "$CACHE/kernels"
    DEBIAN=$(mktemp -d "$CACHE/kernels/download.XXXXXX")
    trap 'rm -rf "$DEBIAN"' EXIT
    mkdir -p "$DEBIAN/lists/partial" "$DEBIAN/cache"
    touch "$DEBIAN/status"
    DEBIAN_OPTIONS=(-o "Dir::State::lists=$DEBIAN/lists" -o "Dir::Cache=$DEBIAN/cache"
        -o "Dir::State::status=$DEBIAN/status" -o "APT::Architecture=$1" -o "APT::Architectures::=$1"
        -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true -o Acquire::Languages=none)
    mirror=$(debian_mirror -v) security=$(debian_mirror -e)
    [[ -n $mirror ]] || die "apt knows no Debian mirror here; give perfuzz any bzImage with --kernel"
    for suite in "${DEBIAN_SUITES[@]}"; do
        echo "$source $mirror $suite main"
        echo "$source $mirror $suite-backports main"
        [[ -z $security ]] || echo "$source $security $suite-security main"
    done >"$DEBIAN/sources.list"
    printf '%s\n' "$source $mirror "{sid,experimental}" main" >>"$DEBIAN/sources.list"
    DEBIAN_OPTIONS+=(-o "Dir::Etc::SourceList=$DEBIAN/sources.list" -o Dir::Etc::SourceParts=-)
    # Suites come and go, so some are always missing.
    apt-get "${DEBIAN_OPTIONS[@]}" -qq update 2>"$DEBIAN/log" || true
    compgen -G "$DEBIAN/lists/*_Packages*" >/dev/null || { cat "$DEBIAN/log" >&2 && die "apt-get update failed"; }
}

# debian_mirror -v|-e: this machine's mirror of the archive (-v), or of the security updates (-e).
debian_mirror() {
    # shellcheck disable=SC2016 # apt's own variables
    apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
        grep -E "^($(IFS='|' && echo "${DEBIAN_SUITES[*]}")|sid|(old|un)?stable|testing)(-security)? " |
        grep "$1" '^[a-z]*-security ' | awk 'NR == 1 { print $2 }' || true
}

# debian_versions REGEX: "VERSION PACKAGE" for each package that holds files, the newest first.
debian_versions() {
    apt-cache "${DEBIAN_OPTIONS[@]}" dumpavail |
        awk -v wanted="$1" '/^Package: / { name = $2 } /^Version: / { version = $2 }
            /^Size: / && $2 > 1000000 && name ~ wanted { print version, name }' | sort -rV
}

# debian_choose RELEASE FILE: "PACKAGE=VERSION" for the newest of that release in debian_versions' list.
debian_choose() {
    local version package
    read -r version package < <(grep -E "^${1//./\\.}[-.~]" "$2") ||
        die "Debian has no $1; it has $(grep -oE '^[0-9]+\.[0-9]+' "$2" | sort -uV | xargs)"
    echo "$package=$version"
}

# debian_extract PACKAGE=VERSION PATTERN: writes that file of the package to standard output.
debian_extract() {
    say "downloading $1"
    (cd "$DEBIAN" && apt-get "${DEBIAN_OPTIONS[@]}" -qq download "$1") >&2 || die "could not download $1"
    dpkg-deb --fsys-tarfile "$DEBIAN"/*.deb | tar -xO --wildcards "$2" || die "could not unpack $1"
}

# debian_source RELEASE|newest: prints the path of that kernel source's archive, which it downloads once.
debian_source() (
    local release=$1 package archive=$CACHE/kernels/linux-source-$1.tar.xz
    if [[ ! -s $archive ]]; then
        debian_open amd64
        debian_versions '^linux-source-[0-9]' >"$DEBIAN/sources"
        [[ $release != newest ]] || release=$(grep -v -e '~rc' "$DEBIAN/sources" | grep -m 1 -oE '^[0-9]+\.[0-9]+')
        archive=$CACHE/kernels/linux-source-$release.tar.xz
    fi
    if [[ ! -s $archive ]]; then
        package=$(debian_choose "$release" "$DEBIAN/sources") || exit
        debian_extract "$package" '*/linux-source-*.tar.xz' >"$DEBIAN/source"
        mv "$DEBIAN/source" "$archive"
    fi
    echo "$archive"
)
