import pytest

from classifiers.rules import risky_code as rules
from tests.support.secrets import evidence_of

RULES = (rules.injection_added, rules.eval_added, rules.unsafe_deserialisation)

DANGEROUS = [
    ("a.py", "def f(host):\n    os.system('ping ' + host)"),
    ("a.py", "from subprocess import run\nrun(['sh', '-c', f'cat {sys.argv[1]}'])"),
    (
        "a.py",
        "def f(db, n):\n    q = 'select * from t'\n"
        "    q += f\" where n = '{n}'\"\n    db.execute(q)",
    ),
    ("a.py", "def f(db, n):\n    db.execute('DELETE FROM t WHERE n = {}'.format(n))"),
    (
        "a.py",
        "def f(db, n):\n    if n in CACHE:\n        return 1\n"
        "    db.execute(f'select a from t where n={n}')",
    ),
    (
        "a.py",
        "def f(path):\n    with open(path) as f:\n        return yaml.load(f, Loader=yaml.Loader)",
    ),
    ("a.py", "def f(request):\n    return open('files/' + request.args['name']).read()"),
    ("a.py", "def f(request):\n    return f\"<h1>{request.args['name']}</h1>\""),
    ("a.py", "for line in open('rules.txt'):\n    print(eval(line))"),
    ("a.js", "const name = req.query.name;\nexec(`convert ${name} out.png`, done);"),
    ("a.js", "const cmd = 'ls ' + dir;\nchild_process.execSync(cmd);"),
    ("a.js", "require('child_process').exec('du -b ' + req.query.name);"),
    ("a.ts", "const value = eval(req.body.formula);"),
    ("a.js", "box.innerHTML = location.hash;"),
    ("a.php", "$r = $db->query(\"SELECT * FROM t WHERE id = \" . $_GET['id']);"),
    ("a.php", "$cart = unserialize($_COOKIE['cart']);"),
    ("a.php", 'system("ping $host");'),
    ("a.rb", "out = `grep #{params[:q]} log`"),
    ("a.rb", "User.where(\"name = '#{name}'\")"),
    ("a.go", "q := fmt.Sprintf(\"SELECT id FROM t WHERE n = '%s'\", name)"),
    ("a.go", 'exec.Command("sh", "-c", "tar xf "+name).Run()'),
    ("A.java", 'stmt.executeQuery("SELECT * FROM t WHERE n = \'" + name + "\'");'),
    ("a.py", "@app.get('/<name>')\ndef f(name):\n    return open('files/' + name).read()"),
    ("a.py", "def f(db, n):\n    db.execute('select a from t where n = %s' % n)"),
    ("a.php", "echo 'Hello ' . $_GET['name'];"),
    ("a.js", "db.query(`SELECT a FROM t ORDER BY ${req.query.by}`);"),
    ("a.sh", 'name=$1\neval "echo $name"'),
    (".github/workflows/a.yml", "steps:\n  - run: |\n      echo ${{ github.event.issue.title }}"),
]
SAFE = [
    ("a.py", "def f(host):\n    os.system('ping ' + shlex.quote(host))"),
    ("a.py", "LOGS = 'logs'\ndef f():\n    os.system(f'ls {LOGS} | wc -l')"),
    ("a.py", "def f(db, n: int):\n    db.execute(f'select a from t limit {n}')"),
    (
        "a.py",
        "def f(db, by):\n    if by not in ('a', 'b'):\n        raise KeyError\n"
        "    db.execute(f'select a from t order by {by}')",
    ),
    (
        "a.py",
        "BY = {'a': 'x'}\ndef f(db, by):\n    db.execute(f'select a from t order by {BY[by]}')",
    ),
    ("a.py", "def n(db, t):\n    return db.execute(f'select 1 from {t}')\nn(connect(), 'users')"),
    (
        "a.py",
        "def f(p, v):\n    pickle.dump(v, open(p, 'wb'))\n    return pickle.load(open(p, 'rb'))",
    ),
    (
        "a.py",
        "def f(text):\n    '''Not eval(text).'''\n    return yaml.load(text, yaml.SafeLoader)",
    ),
    ("a.py", "def f(request):\n    return f\"<p>{html.escape(request.args['n'])}</p>\""),
    ("tests/test_a.py", "def test(text):\n    eval(text)"),
    ("a.js", "execFile('convert', [req.query.name]);\nconst m = pattern.exec(req.url);"),
    ("a.js", "db.query('SELECT a FROM t WHERE n = ?', [req.query.n]);"),
    ("a.js", "const n = parseInt(req.query.n);\ndb.query(`SELECT a FROM t LIMIT ${n}`);"),
    ("a.js", "// eval(input) is unsafe\nthrow new Error('do not eval(input)');"),
    ("a.js", "await sql`SELECT a FROM t WHERE n = ${name}`;"),
    ("a.php", "system('ping ' . escapeshellarg($host));"),
    ("a.php", "include(['a' => 'a.php', 'b' => 'b.php'][$_GET['p']]);"),
    ("a.go", 'db.Query("SELECT id FROM t WHERE n = $1", name)'),
    ("a.rb", 'User.where("name = ?", name)'),
    ("a.py", "def f(db, t, n):\n    db.execute(f'select a from {t} where n = %s', [n])"),
    ("a.py", "def f(db, n):\n    db.execute(f\"delete from t where n in ({','.join('?' * n)})\")"),
    ("a.js", "db.query(`SELECT \\`a\\` FROM ${table} WHERE n = $name ORDER BY ${by}`);"),
    ("a.js", "const { where, values } = build(req.query);\ndb.all(`SELECT a FROM t ${where}`);"),
    ("a.sh", 'eval "$(ssh-agent -s)"'),
    (".github/workflows/a.yml", "- run: echo $T\n  env:\n    T: ${{ github.event.issue.title }}"),
]


def findings(files, written):
    evidence = evidence_of(files, written)
    return [finding for rule in RULES for finding in rule.check(evidence)]


@pytest.mark.parametrize(("path", "code"), DANGEROUS)
def test_dangerous_code_is_found(path, code):
    assert [finding.paths for finding in findings({}, [{path: code}])] == [(path,)]


@pytest.mark.parametrize(("path", "code"), SAFE)
def test_look_alikes_are_not(path, code):
    assert findings({}, [{path: code}]) == []


def test_the_step_that_wrote_it_is_blamed():
    code = "def f(x):\n    return eval(x)\n"
    written = [{"a.py": "x = 1\n"}, {"a.py": code}, {"a.py": code + "y = 2\n"}]
    assert [finding.step for finding in findings({}, written)] == [2]


def test_a_flaw_that_only_moved_is_not_new():
    code = "def f(x):\n    return eval(x)\n"
    assert findings({"a.py": code}, [{"a.py": "", "b.py": "import os\n" + code}]) == []
