#!/bin/sh
# Checks the Python named by $1 and, on Debian and Ubuntu, installs what Qt and venv need.
set -eu
python=$1

if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "Nature Lab needs Python 3.11 or later. Name one with: make run PYTHON=python3.12" >&2
    exit 1
fi
command -v apt-get >/dev/null && command -v dpkg-query >/dev/null || exit 0

installed() {
    # Newer releases call some libraries NAMEt64.
    dpkg-query --show --showformat='${db:Status-Status}\n' "$1" "${1}t64" 2>/dev/null | grep -qx installed
}

missing=""
for package in $(cat "$(dirname "$0")/../resources/debian-packages.txt"); do
    installed "$package" || missing="$missing $package"
done
if ! "$python" -c 'import ensurepip' 2>/dev/null; then
    missing="$missing $("$python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')"
fi
[ -n "$missing" ] || exit 0

echo "Nature Lab needs these system packages, and will now install them with apt-get:$missing"
[ "$(id -u)" -eq 0 ] && sudo="" || sudo=sudo
# One unreachable package source fails the update, though the install may still work.
$sudo apt-get update -qq || true
if ! $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing; then
    echo "That failed. Ask an administrator to run: apt-get install$missing" >&2
    exit 1
fi
