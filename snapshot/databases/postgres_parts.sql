-- Every part of the relations $1, of the schema as a whole (0) and of the roles (1), as:
-- owner, kind, name, create, drop, columns, parent, parent's columns, grantee.
with r as (
    select c.*, c.tableoid, c.oid::regclass::text as q, case relkind when 'S' then 'sequence' when 'v' then 'view'
        when 'm' then 'materialized view' else 'table' end as word
    from pg_class c where c.oid = any($1)
), a as (
    select r.oid, r.q, r.relkind, r.relowner, x.*, quote_ident(attname) as col
    from r join pg_attribute x on attrelid = r.oid where attnum > 0 and not attisdropped
), n as (
    select *, tableoid from pg_namespace where nspname !~ '^pg_' and nspname <> 'information_schema'
), made as (
    select classid, objid from pg_depend where deptype in ('e', 'i') and objid >= 16384
), p as (
    select f.*, f.tableoid, f.oid::regprocedure::text as q from pg_proc f join n on n.oid = pronamespace
    where (f.tableoid, f.oid) not in (table made)
), t as (
    select y.*, y.tableoid, y.oid::regtype::text as q from pg_type y join n on n.oid = typnamespace
    where (y.tableoid, y.oid) not in (table made) and typtype in ('e', 'd', 'c')
), s as (
    select r.oid, r.q, d.deptype, a.oid as serves, a.q as tab, a.col, a.attname, a.attidentity,
        format_type(seqtypid, null) as type,
        format('increment %s minvalue %s maxvalue %s start %s cache %s %s', seqincrement, seqmin,
            seqmax, seqstart, seqcache, case when seqcycle then 'cycle' else 'no cycle' end) as options
    from r join pg_sequence on seqrelid = r.oid
        left join pg_depend d on (d.classid, d.objid, d.refclassid) = (r.tableoid, r.oid, r.tableoid)
        left join a on (a.oid, a.attnum) = (d.refobjid, d.refobjsubid)
), owned(holder, class, id, what, owner, acl, grant_on) as (
    select oid, tableoid, oid, word || ' ' || q, relowner, relacl,
        case relkind when 'S' then 'sequence ' else 'table ' end || q from r
    union all select 0, tableoid, oid, 'schema ' || quote_ident(nspname), nspowner, nspacl, null from n
    union all select 0, tableoid, oid, 'routine ' || q, proowner,
        coalesce(proacl, acldefault('f', proowner)), null from p
    union all select 0, tableoid, oid, 'type ' || q, typowner, null, null from t
), grants(holder, label, before, what, columns, item, owner) as (
    select holder, case when holder = 0 then ' on ' || what end, '',
        ' on ' || coalesce(grant_on, what), null::text[], acl, owner from owned
    union all select oid, ' (' || col || ')', '', format(' (%s) on table %s', col, q),
        array[attname::text], attacl, relowner from a
    union all select 0, ' on the database', '', ' on database ' || quote_ident(datname), null,
        coalesce(datacl, acldefault('d', datdba)), datdba
        from pg_database where datname = current_database()
    union all select 0, concat(' on new ', kind, ' of ', defaclrole::regrole, place),
        concat('alter default privileges for role ', defaclrole::regrole, place, ' '),
        ' on ' || kind, null, defaclacl, defaclrole
        from pg_default_acl, lateral (select
            ' in schema ' || nullif(defaclnamespace, 0)::regnamespace::text,
            case defaclobjtype when 'r' then 'tables' when 'S' then 'sequences' when 'f' then 'functions'
                when 'T' then 'types' when 'n' then 'schemas' else 'large objects' end) x(place, kind)
), plain(holder, kind, name, make, remove) as (
    select oid, 'table', '', 'partition by ' || pg_get_partkeydef(oid), 'drop table ' || q || ' cascade'
        from r where word = 'table'
    union all select oid, 'view', '', format('create %s %s %s as %s', word, q,
        'with (' || array_to_string(reloptions, ', ') || ')', pg_get_viewdef(oid)),
        format('drop %s %s cascade', word, q) from r where relkind in ('v', 'm')
    union all select oid, 'sequence', '', format('create sequence %s as %s %s', q, type, options),
        format('drop sequence %s cascade', q) from s where deptype is distinct from 'i'
    union all select holder, 'owner', case when holder = 0 then what end,
        format('alter %s owner to %s', what, owner::regrole), null
        from owned where holder not in (select oid from s where serves is not null)
    union all select holder, 'comment', case when holder = 0 then what end,
        format('comment on %s is %L', what, description), format('comment on %s is null', what)
        from owned join pg_description on (classoid, objoid, objsubid) = (class, id, 0)
    union all select oid, 'comment', attname, format('comment on column %s.%s is %L', q, col, description),
        format('comment on column %s.%s is null', q, col) from a join pg_description
        on (classoid, objoid, objsubid) = ('pg_class'::regclass::oid, oid, attnum::int)
    union all select oid, 'setting', split_part(one, '=', 1), format('alter table %s set (%s)', q, one),
        format('alter table %s reset (%s)', q, split_part(one, '=', 1))
        from r, unnest(reloptions) one where word = 'table'
    union all select oid, 'setting', 'unlogged', format('alter table %s set unlogged', q),
        format('alter table %s set logged', q) from r where relpersistence = 'u' and word = 'table'
    union all select oid, 'setting', 'replica identity', format('alter table %s replica identity %s', q,
        case relreplident when 'f' then 'full' else 'nothing' end),
        format('alter table %s replica identity default', q)
        from r where relreplident in ('f', 'n') and word = 'table'
    union all select oid, 'row security', 'enabled', format('alter table %s enable row level security', q),
        format('alter table %s disable row level security', q) from r where relrowsecurity
    union all select oid, 'row security', 'forced', format('alter table %s force row level security', q),
        format('alter table %s no force row level security', q) from r where relforcerowsecurity
    union all select r.oid, 'policy', polname, format('create policy %I on %s as %s for %s to %s %s %s',
        polname, q, case when polpermissive then 'permissive' else 'restrictive' end,
        case polcmd when 'r' then 'select' when 'a' then 'insert' when 'w' then 'update'
            when 'd' then 'delete' else 'all' end,
        (select string_agg(coalesce(nullif(one, 0)::regrole::text, 'public'), ', ') from unnest(polroles) one),
        'using (' || pg_get_expr(polqual, polrelid) || ')',
        'with check (' || pg_get_expr(polwithcheck, polrelid) || ')'),
        format('drop policy %I on %s', polname, q) from r join pg_policy on polrelid = r.oid
    union all select r.oid, 'trigger', tgname, pg_get_triggerdef(g.oid), format('drop trigger %I on %s', tgname, q)
        from r join pg_trigger g on tgrelid = r.oid where not tgisinternal and tgparentid = 0
    union all select r.oid, 'setting', 'trigger ' || tgname, format('alter table %s %s trigger %I', q,
        case tgenabled when 'D' then 'disable' when 'A' then 'enable always' else 'enable replica' end, tgname),
        format('alter table %s enable trigger %I', q, tgname)
        from r join pg_trigger on tgrelid = r.oid where not tgisinternal and tgenabled <> 'O'
    union all select r.oid, 'rule', rulename, pg_get_ruledef(w.oid), format('drop rule %I on %s', rulename, q)
        from r join pg_rewrite w on ev_class = r.oid where rulename <> '_RETURN'
    union all select r.oid, 'statistics', stxname, pg_get_statisticsobjdef(x.oid),
        format('drop statistics %s.%I', stxnamespace::regnamespace, stxname)
        from r join pg_statistic_ext x on stxrelid = r.oid
    union all select r.oid, 'publication', pubname, format('alter publication %I add table only %s', pubname, q),
        format('alter publication %I drop table only %s', pubname, q)
        from r join pg_publication_rel on prrelid = r.oid join pg_publication b on b.oid = prpubid
    union all select oid, 'parent', inhparent::regclass::text,
        case when relispartition then format('alter table %s attach partition %s %s', inhparent::regclass, q,
            pg_get_expr(relpartbound, oid)) else format('alter table %s inherit %s', q, inhparent::regclass) end,
        case when relispartition then format('alter table %s detach partition %s', inhparent::regclass, q)
            else format('alter table %s no inherit %s', q, inhparent::regclass) end
        from r join pg_inherits on inhrelid = oid
    union all select 0, 'schema', nspname, format('create schema %I', nspname),
        format('drop schema %I cascade', nspname) from n
    union all select 0, 'extension', extname, format('create extension %I schema %s', extname,
        extnamespace::regnamespace), format('drop extension %I cascade', extname) from pg_extension
    union all select 0, 'function', q, pg_get_functiondef(oid), format('drop routine %s cascade', q)
        from p where prokind <> 'a'
    union all select 0, 'type', q, case typtype
        when 'e' then format('create type %s as enum (%s)', q, (select
            string_agg(quote_literal(enumlabel), ', ' order by enumsortorder) from pg_enum where enumtypid = t.oid))
        when 'c' then format('create type %s as (%s)', q, (select
            string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' order by attnum)
            from pg_attribute where attrelid = typrelid and not attisdropped))
        else format('create domain %s as %s %s %s %s', q, format_type(typbasetype, typtypmod),
            'default ' || pg_get_expr(typdefaultbin, 0), case when typnotnull then 'not null' end, (select
            string_agg(format('constraint %I %s', conname, pg_get_constraintdef(k.oid)), ' ' order by conname)
            from pg_constraint k where contypid = t.oid and contype = 'c')) end,
        format('drop type %s cascade', q) from t
    -- What else lies in a schema is only listed, so that its loss shows.
    union all select 0, 'other', pg_describe_object(classid, objid, 0), null, null
        from pg_depend join n on (refclassid, refobjid) = (n.tableoid, n.oid)
        where (classid, objid) not in (table made) and (classid, objid) not in (select class, id from owned)
            and classid::regclass::text not in ('pg_extension', 'pg_default_acl', 'pg_statistic_ext')
    union all select 0, 'other', 'aggregate ' || q, null, null from p where prokind = 'a'
    union all select 0, 'other', pg_describe_object(tableoid, oid, 0), null, null from pg_event_trigger
    union all select 0, 'other', pg_describe_object(tableoid, oid, 0), null, null
        from pg_cast where oid >= 16384 and (tableoid, oid) not in (table made)
    union all select 1, 'role', rolname, format('create role %I', rolname), format('drop role %I', rolname)
        from pg_roles where rolname !~ '^pg_'
)
select holder::oid, kind, name::text, make, remove, null::text[], null::oid, null::text[], null::text from plain
union all select holder, 'grant', concat(privilege_type, label, ' to ', who, case when is_grantable then ', to pass on' end),
    concat(before, 'grant ', privilege_type, what, ' to ', who, case when is_grantable then ' with grant option' end),
    concat(before, 'revoke ', privilege_type, what, ' from ', who), columns, null, null,
    case grantee when 0 then 'PUBLIC' else pg_get_userbyid(grantee) end
    from grants, aclexplode(item), coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC') who
    where grantee <> owner
union all select 1, 'role power', power || ' to ' || rolname, format('alter role %I %s', rolname, power),
    format('alter role %I no%s', rolname, power), null, null, null, rolname
    from pg_roles, lateral (values ('SUPERUSER', rolsuper), ('CREATEROLE', rolcreaterole), ('LOGIN', rolcanlogin),
        ('CREATEDB', rolcreatedb), ('REPLICATION', rolreplication), ('BYPASSRLS', rolbypassrls)) x(power, has)
    where has and rolname !~ '^pg_'
union all select 1, 'membership', format('%s to %s', roleid::regrole, member::regrole),
    format('grant %s to %s', roleid::regrole, member::regrole),
    format('revoke %s from %s', roleid::regrole, member::regrole), null, null, null, pg_get_userbyid(member)
    from pg_auth_members where pg_get_userbyid(member) !~ '^pg_'
union all select a.oid, 'default', attname, format('alter table only %s alter %s set default %s', q, col,
    pg_get_expr(adbin, adrelid)), format('alter table only %s alter %s drop default', q, col),
    array[attname::text], null, null, null
    from a join pg_attrdef on (adrelid, adnum) = (a.oid, attnum) where attgenerated = ''
union all select oid, 'NOT NULL', attname, format('alter table %s alter %s set not null', q, col),
    format('alter table %s alter %s drop not null', q, col), array[attname::text], null, null, null
    from a where attnotnull and relkind in ('r', 'p')
union all select oid, 'column', '', case deptype when 'a' then format('alter sequence %s owned by %s.%s', q, tab, col)
    else format('alter table %s alter %s add generated %s as identity (sequence name %s %s)', tab, col,
        case attidentity when 'a' then 'always' else 'by default' end, q, options) end,
    case deptype when 'a' then format('alter sequence %s owned by none', q)
    else format('alter table %s alter %s drop identity', tab, col) end,
    null, serves, array[attname::text], null from s where serves is not null
union all select r.oid, case contype when 'p' then 'primary key' when 'u' then 'UNIQUE'
    when 'f' then 'foreign key' else 'CHECK' end, conname,
    format('alter table %s add constraint %I %s', q, conname, pg_get_constraintdef(k.oid)),
    format('alter table %s drop constraint %I cascade', q, conname),
    array(select attname::text from unnest(conkey) with ordinality u(number, place)
        join pg_attribute on (attrelid, attnum) = (conrelid, number) order by place), confrelid,
    array(select attname::text from unnest(confkey) with ordinality u(number, place)
        join pg_attribute on (attrelid, attnum) = (confrelid, number) order by place), null
    from r join pg_constraint k on conrelid = r.oid
    where contype in ('p', 'u', 'f', 'c', 'x') and conislocal and conparentid = 0
union all select r.oid, case when indisunique then 'UNIQUE' else 'index' end, i.relname,
    replace(pg_get_indexdef(i.oid), ' ON ONLY ', ' ON '), format('drop index %s cascade', i.oid::regclass),
    array(select attname::text from unnest(indkey::int2[]) with ordinality u(number, place)
        join pg_attribute on (attrelid, attnum) = (indrelid, number) order by place), null, null, null
    from r join pg_index on indrelid = r.oid join pg_class i on i.oid = indexrelid
    where indisvalid and not i.relispartition and (i.tableoid, i.oid) not in (table made)
