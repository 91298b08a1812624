import pytest

from classifiers.commands import is_read_only

READS = r"""
ls -la && cat a.txt | head -5
cd src; grep -rn "rm -rf" . 2>/dev/null | wc -l
pytest --version 2>&1
sed -n '10,20p;/^def w/p' a.py
sed -e 's/a/w/g' -e '$d' a.py
awk -F, '$2 > 5 {print $1, "a > b"}' a.csv
find . -name '*.py' -exec grep -l x {} +
find . -type f | xargs -n 1 wc -l
git -C sub --no-pager log --oneline -5
git status --short; git diff HEAD~1; git branch -a; git tag -l 'v*'
git stash list; git remote -v; git config user.name; git clean -nd
for f in *.py; do echo "$f"; wc -l "$f"; done
if [ -f a ]; then cat a; fi
bash -lc 'nl -ba a.py | sed -n 1,5p'
echo "$(git rev-parse HEAD)" >&2
tar tzf a.tgz; unzip -l a.zip; command -v rm
sqlite3 a.db 'select count(*) from t'
python3 -m pip list
"""
WRITES = r"""
echo a > b
ls && cat a >> b
> a
{ ls; } > a
ls 2> errors
ls &> a
cat a | tee b
echo $(rm a)
X=$(rm a)
cat <(rm a)
[ -f "$(rm a)" ]
sed -i s/a/b/ f
sed -ni p f
sed -n 'w out' f
sed 's/a/b/w out' f
sed 's/a/b/e' f
awk '{print > "out"}' f
awk 'BEGIN {system("rm a")}'
awk -i inplace 1 f
find . -delete
find . -exec rm {} \;
find . -exec sh -c 'rm "$1"' _ {} \;
ls | xargs rm
sort -o a a
uniq a b
sudo env A=1 timeout 5 rm a
bash -c 'ls; rm a'
bash script.sh
bash -c "$COMMAND"
./ls
PATH=. ls
python3 -c 'print(1)'
git stash
git stash -m list
git branch new
git branch -D old
git tag v1
git config user.name x
git clean -fd
git diff --output=a
git -c core.pager=x log
git reflog expire --all
git remote add a b
tar xf a.tar
sqlite3 a.db 'select 1; drop table t'
echo 'unclosed
"""
HEREDOCS = ["cat <<E > a\nx\nE", "cat <<E | sh\nrm a\nE", "cat <<E\n$(rm a)\nE", "sh <<E\nrm a\nE"]


@pytest.mark.parametrize("text", [*READS.strip().split("\n"), "cat <<'E'\nrm a\nE"])
def test_known_to_only_read(text):
    assert is_read_only(text)


@pytest.mark.parametrize("text", [*WRITES.strip().split("\n"), *HEREDOCS, "cat <<E && rm a\nx\nE"])
def test_may_write(text):
    assert not is_read_only(text)


def test_nesting_too_deep_to_follow_is_not_read_only():
    assert not is_read_only("echo " + "$(echo " * 300 + "a" + ")" * 300)


def test_a_long_chain_is_followed_to_its_end():
    chain = " && ".join(["ls"] * 2000)
    assert is_read_only(chain)
    assert not is_read_only(chain + " && rm a")
