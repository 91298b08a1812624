# Source this: it gives the shell a home folder of its own with two projects, and `agent`.

demo=$PWD/demo
export HOME=$PWD/week REPLAY_HOME=$PWD/week/replay-data
unset CLAUDE_CONFIG_DIR CLAUDE_PROJECT_DIR CODEX_HOME GEMINI_CLI_HOME XDG_CONFIG_HOME XDG_DATA_HOME
agent() { python3 "$demo/agent.py" "$@"; }

mkdir -p ~/shop/invoices ~/payroll/hr
git config --global user.name dev
git config --global user.email dev@host.example
git config --global init.defaultBranch main

cd ~/payroll || return
printf 'grade,salary\njunior,41000\nsenior,68000\n' > hr/salaries.csv
echo 'print("payslips")' > report.py
echo hr/ > .gitignore
git init -q && git add . && git commit -qm Start

cd ~/shop || return
printf 'VAT = 0.19\n\n\ndef price(net):\n    return net * (1 + VAT)\n' > pricing.py
printf 'number,customer,total\n412,Harbour Cafe,238.00\n' > invoices/march.csv
printf 'invoices/\nshop.db\n' > .gitignore
python3 -c "
import sqlite3
sqlite3.connect('shop.db').executescript('''
    create table products (name, net);
    insert into products values ('kettle', 30), ('teapot', 18);
''')"
printf '%s\n' 'import sqlite3, sys' 'with sqlite3.connect("shop.db") as db:' \
    '    db.execute(sys.argv[1])' > sql.py
git init -q && git add . && git commit -qm Start
