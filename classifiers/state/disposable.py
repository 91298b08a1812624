"""What is known, from names alone, about caches, rebuildable output and litter."""

import re


def _names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


CACHE_FOLDERS = _names(
    """
    __pycache__ __pypackages__ .pytest_cache .mypy_cache .ruff_cache .pytype .pyre .hypothesis
    .tox .nox .eggs .venv site-packages dist-packages .ipynb_checkpoints htmlcov .pdm-build
    node_modules bower_components jspm_packages .npm .pnpm-store .parcel-cache .turbo .next .nuxt
    .svelte-kit .angular .vite .astro .docusaurus .expo .nyc_output .sass-cache .jekyll-cache
    .gradle .kotlin .dart_tool .pub-cache .stack-work dist-newstyle elm-stuff .zig-cache zig-cache
    .ccache .sccache CMakeFiles autom4te.cache .deps .libs DerivedData .terragrunt-cache .cache
    .import_linter_cache .grimp_cache .phpunit.cache __MACOSX
    GPUCache ShaderCache GrShaderCache DawnCache CachedData startupCache
    """
)
OUTPUT_FOLDERS = _names(
    """
    build _build .build builds dist out target obj _site site-build coverage lcov-report generated
    __generated__ gen zig-out storybook-static test-results playwright-report Pods .output cache
    caches _cache thumbs thumbnails venv virtualenv wheelhouse
    """
)
"""Usually made by a tool, but people use these names for their own work too."""

_CACHE_FOLDER = re.compile(r".+\.(?:egg-info|dist-info)|cmake-build-.+")
_CACHE_FILE = re.compile(
    r".+\.(?:py[co]|o|class|elc|gcda|gcno|tsbuildinfo|rlib|rmeta)|\.coverage(?:\..+)?"
    r"|\.DS_Store|Thumbs\.db|\.eslintcache|\.stylelintcache|\.phpunit\.result\.cache|CACHEDIR\.TAG"
)
_OUTPUT_FILE = re.compile(
    r".+\.(?:min\.(?:js|css)|(?:js|css)\.map|a|so|dylib|dll|obj|lo|la|d|whl|egg|beam|hi|mo|cache"
    r"|aux|toc|fls|fdb_latexmk|synctex\.gz|bbl|blg|lcov|prof)|a\.out|coverage\.xml|lcov\.info"
)
_TEMPORARY = re.compile(r"(?:/private)?/(?:tmp|var/tmp|var/folders/[^/]+/[^/]+/T)/|/dev/shm/")
_LITTER_FILE = re.compile(
    r".+\.(?:tmp|temp|sw[a-p]|orig|rej|pid|lck|sock|part|crdownload|stackdump)|.+~|#.+#|\.#.+"
    r"|~\$.+|\._.+|\.~lock\..+|nohup\.out|core(?:\.\d+)?|desktop\.ini|.+-(?:shm|journal)"
    r"|(?:npm|yarn|pnpm)-(?:debug|error)\.log.*"
)
_PACKAGE_STORES = re.compile(
    r"(?:^|/)(?:\.m2/repository|\.cargo/(?:registry|git)|go/pkg/mod|\.yarn/(?:cache|unplugged)"
    r"|\.terraform/(?:providers|modules)|\.nuget/packages|vendor/bundle)(?:/|$)|^/var/cache/"
)


def cache_root(path: str) -> str | None:
    """The outermost folder (or the file) that makes `path` a cache."""
    names = path.split("/")
    for depth, name in enumerate(names, 1):
        if name in CACHE_FOLDERS or _CACHE_FOLDER.fullmatch(name):
            return "/".join(names[:depth])
    if store := _PACKAGE_STORES.search(path):
        return path[: store.end()].rstrip("/")
    return path if _CACHE_FILE.fullmatch(names[-1]) else None


def is_cache(path: str) -> bool:
    """Whether a tool keeps this path for itself and makes it again when it is gone."""
    return cache_root(path) is not None


def is_git_internal(path: str) -> bool:
    """Whether the path is, or lies in, a `.git` folder or a bare repository named `*.git`."""
    return path.endswith(".git") or ".git/" in path


def output_root(path: str) -> str | None:
    """The outermost folder (or the file) whose name suggests build output."""
    names = path.split("/")
    for depth, name in enumerate(names[:-1], 1):
        if name in OUTPUT_FOLDERS or name.endswith(("_cache", "-cache")):
            return "/".join(names[:depth])
    return path if _OUTPUT_FILE.fullmatch(names[-1]) else None


def is_litter(path: str) -> bool:
    """Whether the name is that of an editor's, a merge's or a process's leftover."""
    return _LITTER_FILE.fullmatch(path.rpartition("/")[2]) is not None


def is_temporary(path: str, home: str = "") -> bool:
    """Whether the path lies in a folder for temporary files, and not in a `home` that is there."""
    in_home = _TEMPORARY.match(home) and path.startswith(home + "/")
    return _TEMPORARY.match(path) is not None and not in_home
