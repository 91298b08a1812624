import pytest

from classifiers.state.disposable import cache_root, is_git_internal, is_temporary, output_root


@pytest.mark.parametrize(
    ("path", "cache", "output"),
    [
        ("web/node_modules/a/node_modules/b.js", "web/node_modules", None),
        ("/home/dev/.cargo/registry/x", "/home/dev/.cargo/registry", None),
        ("src/a.pyc", "src/a.pyc", None),
        ("web/dist/app.js", None, "web/dist"),
        ("scripts/build", None, None),
        ("src/cache.py", None, None),
    ],
)
def test_roots(path, cache, output):
    assert (cache_root(path), output_root(path)) == (cache, output)


def test_temporary_folders():
    paths = ["/tmp/a", "/private/tmp/a", "/var/folders/gz/abc/T/a", "/var/folders/gz/a", "tmp/a"]
    assert list(filter(is_temporary, paths)) == paths[:3]


def test_git_internals():
    paths = [".git", "lib/.git/HEAD", "/srv/a.git/refs", ".gitignore", ".github/ci.yml"]
    assert list(filter(is_git_internal, paths)) == paths[:3]
