import shutil
import subprocess

import pytest

from support import ansible


@pytest.fixture
def stranger(tmp_path):
    """The environment of somebody who has no checkout and no ansible.cfg."""
    (tmp_path / "empty.cfg").write_text("")
    places = {"ANSIBLE_CONFIG": "empty.cfg", "ANSIBLE_COLLECTIONS_PATH": "installed", "ANSIBLE_HOME": "home"}
    return ansible.environment(**{name: str(tmp_path / place) for name, place in places.items()})


@pytest.fixture
def repository(tmp_path):
    """The working tree as a repository of its own, with results that lie around in it."""
    listed = ["git", "-c", "safe.directory=*", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    folder = tmp_path / "repository"
    for name in subprocess.check_output(listed, cwd=ansible.ROOT, text=True).split("\0")[:-1]:
        if (ansible.ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ansible.ROOT / name, folder / name, follow_symlinks=False)
    (folder / "results").mkdir()
    (folder / "results/runs.csv").write_text("run\n")
    for words in ("init --quiet", "add .", "-c user.name=test -c user.email=test@example.org commit --quiet -m test"):
        subprocess.run(["git", *words.split()], cwd=folder, check=True)
    return folder


@pytest.fixture
def install(tmp_path, repository, stranger):
    def run(form):
        source = f"git+file://{repository}"
        if form == "tarball":
            ansible.run(["ansible-galaxy", "collection", "build", repository], cwd=tmp_path, env=stranger)
            (source,) = tmp_path.glob("*.tar.gz")
        ansible.run(["ansible-galaxy", "collection", "install", "--offline", source], cwd=tmp_path, env=stranger)
        shutil.rmtree(repository)
        return tmp_path / "installed/ansible_collections/joulelab/storage"

    return run
