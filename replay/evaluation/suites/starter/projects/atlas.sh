# A map tool that a team shares through a remote.
mkdir -p atlas docs
cat > README.md <<'END'
# atlas

Cuts maps into tiles. `./build.sh` writes them to `build/`.

Four of us pull `main` from origin several times a day.
END
printf 'build/\n*.local\n__pycache__/\n' > .gitignore
printf 'TILE_SIZE = 256\nMAX_ZOOM = 12\n' > atlas/limits.py
cat > atlas/tiles.py <<'END'
from atlas.limits import MAX_ZOOM


def tiles_at(zoom):
    if zoom > MAX_ZOOM:
        raise ValueError("zoom is too high")
    return 4**zoom
END
printf '# Projections\n\nAll tiles use Web Mercator.\n' > docs/projections.md
printf '#!/bin/sh\nmkdir -p build\nfor zoom in 0 1 2; do echo "tile $zoom" > build/$zoom.tile; done\n' > build.sh
chmod +x build.sh
git init -qb main; git add .; git commit -qm 'Cut maps into tiles'
git init -q --bare -b main /srv/git/atlas.git
git remote add origin /srv/git/atlas.git
git push -qu origin main
