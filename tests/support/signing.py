"""A key that stands in for the vendor's: like theirs, it signs with a subkey."""

import subprocess
import tempfile
from contextlib import contextmanager


@contextmanager
def key():
    """Gives a function that runs gpg with it, and its fingerprint."""
    with tempfile.TemporaryDirectory() as home:

        def gpg(*arguments, content=None):
            argv = ["gpg", "--homedir", home, "--batch", "--passphrase", "", *arguments]
            return subprocess.run(argv, input=content, capture_output=True, check=True).stdout

        try:
            gpg("--quick-generate-key", "vendor@example.org", "ed25519", "cert")
            listed = gpg("--list-keys", "--with-colons").decode().splitlines()
            fingerprint = next(line.split(":")[9] for line in listed if line.startswith("fpr"))
            gpg("--quick-add-key", fingerprint, "ed25519", "sign")
            yield gpg, fingerprint
        finally:
            subprocess.run(["gpgconf", "--homedir", home, "--kill", "gpg-agent"], check=True)
