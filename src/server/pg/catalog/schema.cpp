#include "server/pg/catalog/schema.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "server/pg/language/settings.hpp"
#include "server/pg/language/tokens.hpp"
#include "server/pg/values/types.hpp"
#include "sql/script.hpp"

namespace cubit::pg {
namespace {

struct View {
  std::string_view name;
  std::string_view definition;
};

/// Each after those that it reads. Everything is owned by role 10; pg_catalog is schema 11.
constexpr auto kViews = std::to_array<View>({
    {"pg_namespace", "SELECT oid, name nspname, 10::BIGINT nspowner, NULL::TEXT[] nspacl FROM known_schemas"},
    {"pg_class",
     R"(SELECT oid, name relname, schema_oid relnamespace, 0 reltype, 0 reloftype, 10 relowner, 0 relam,
        0 relfilenode, 0 reltablespace, 0 relpages, -1::REAL reltuples, 0 relallvisible, 0 reltoastrelid,
        false relhasindex, false relisshared, 'p' relpersistence, kind relkind, column_count::SMALLINT relnatts,
        0::SMALLINT relchecks, false relhasrules, false relhastriggers, false relhassubclass, false relrowsecurity,
        false relforcerowsecurity, true relispopulated, 'd' relreplident, false relispartition, NULL::TEXT[] relacl,
        NULL::TEXT[] reloptions, NULL::TEXT relpartbound FROM known_relations)"},
    {"pg_type", R"(SELECT oid, name typname, 11::BIGINT typnamespace, 10 typowner, size::SMALLINT typlen,
        size BETWEEN 1 AND 8 typbyval, 'b' typtype, category typcategory, false typispreferred, true typisdefined,
        ',' typdelim, 0 typrelid, element::BIGINT typelem, array_oid::BIGINT typarray,
        if(element = 0, name || 'in', 'array_in') typinput, if(element = 0, name || 'out', 'array_out') typoutput,
        if(element = 0, 0, 2400) typreceive, 'i' typalign, 'p' typstorage, false typnotnull, 0 typbasetype,
        -1 typtypmod, 0 typndims, 0 typcollation, NULL::TEXT typdefault, NULL::TEXT[] typacl FROM known_types)"},
    {"pg_attribute", R"(SELECT relation attrelid, c.name attname, type_oid atttypid, -1 attstattarget,
        size::SMALLINT attlen, number::SMALLINT attnum, (element <> 0)::INTEGER attndims, modifier atttypmod,
        'i' attalign, 'p' attstorage, '' attcompression, false attnotnull, false atthasdef, false atthasmissing,
        '' attidentity, '' attgenerated, false attisdropped, true attislocal, 0 attinhcount, 0 attcollation,
        NULL::TEXT[] attacl, NULL::TEXT[] attoptions, NULL::TEXT[] attfdwoptions
        FROM known_columns c JOIN known_types t ON t.oid = type_oid)"},
    {"pg_database",
     R"(SELECT oid, name datname, 10 datdba, 6 "encoding", 'c' datlocprovider, false datistemplate,
        true datallowconn, -1 datconnlimit, 1663 dattablespace, 'C' datcollate, 'C' datctype,
        NULL::TEXT daticulocale, NULL::TEXT[] datacl FROM known_databases)"},
    {"pg_roles",
     R"(SELECT 10::BIGINT oid, known_user() rolname, false rolsuper, true rolinherit, false rolcreaterole,
        false rolcreatedb, true rolcanlogin, false rolreplication, -1 rolconnlimit,
        NULL::TIMESTAMPTZ rolvaliduntil, false rolbypassrls, NULL::TEXT[] rolconfig)"},
    {"pg_user", "SELECT rolname usename, oid usesysid, false usecreatedb, false usesuper FROM main.pg_roles"},
    {"pg_tablespace",
     "SELECT 1663 oid, 'pg_default' spcname, 10 spcowner, NULL::TEXT[] spcacl, NULL::TEXT[] spcoptions"},
    {"pg_tables",
     R"(SELECT schema_name schemaname, name tablename, known_user() tableowner, NULL::TEXT "tablespace",
        false hasindexes, false hasrules, false hastriggers, false rowsecurity FROM known_relations WHERE kind = 'r')"},
    {"pg_views",
     R"(SELECT schema_name schemaname, name viewname, known_user() viewowner, NULL::TEXT definition
        FROM known_relations WHERE kind = 'v')"},
    {"pg_settings", "SELECT name, setting, NULL::TEXT unit, '' short_desc FROM known_settings"},
    {"pg_proc",
     R"(SELECT 2400::BIGINT oid, 'array_recv' proname, 11 pronamespace, 10 proowner, 12 prolang, 'f' prokind,
        false proretset, 0 pronargs, 0 prorettype, []::BIGINT[] proargtypes, NULL::BIGINT[] proallargtypes,
        NULL::TEXT[] proargmodes, NULL::TEXT[] proargnames, NULL::TEXT prosrc, NULL::TEXT[] proacl)"},
});

constexpr auto kStandardViews = std::to_array<View>({
    {"schemata",
     "SELECT known_database() catalog_name, name schema_name, known_user() schema_owner FROM known_schemas"},
    {"tables", R"(SELECT known_database() table_catalog, schema_name table_schema, name table_name,
        if(kind = 'r', 'BASE TABLE', 'VIEW') table_type, NULL::TEXT self_referencing_column_name,
        NULL::TEXT reference_generation, NULL::TEXT user_defined_type_catalog, NULL::TEXT user_defined_type_schema,
        NULL::TEXT user_defined_type_name, 'NO' is_insertable_into, 'NO' is_typed, NULL::TEXT commit_action
        FROM known_relations)"},
    {"views", R"(SELECT known_database() table_catalog, schema_name table_schema, name table_name,
        NULL::TEXT view_definition, 'NONE' check_option, 'NO' is_updatable, 'NO' is_insertable_into
        FROM known_relations WHERE kind = 'v')"},
    {"columns", R"(SELECT known_database() table_catalog, schema_name table_schema, r.name table_name,
        c.name column_name, number ordinal_position, NULL::TEXT column_default, 'YES' is_nullable,
        if(element = 0, standard_name, 'ARRAY') data_type, NULL::INTEGER character_maximum_length,
        NULL::INTEGER character_octet_length,
        CASE WHEN element <> 0 THEN NULL WHEN modifier > 0 THEN (modifier - 4) >> 16 WHEN t.name = 'float4' THEN 24
             WHEN t.name = 'float8' THEN 53 WHEN t.name LIKE 'int_' THEN size * 8 END numeric_precision,
        CASE WHEN t.name = 'numeric' THEN 10 WHEN category = 'N' THEN 2 END numeric_precision_radix,
        CASE WHEN element <> 0 THEN NULL WHEN modifier > 0 THEN (modifier - 4) & 65535
             WHEN t.name LIKE 'int_' THEN 0 END numeric_scale,
        CASE WHEN t.name = 'date' THEN 0 WHEN category IN ('D', 'T') THEN 6 END datetime_precision,
        NULL::TEXT interval_type, NULL::TEXT character_set_name, NULL::TEXT collation_name, NULL::TEXT domain_catalog,
        NULL::TEXT domain_schema, NULL::TEXT domain_name, known_database() udt_catalog, 'pg_catalog' udt_schema,
        t.name udt_name, number::TEXT dtd_identifier, 'NO' is_identity, NULL::TEXT identity_generation,
        'NEVER' is_generated, NULL::TEXT generation_expression, 'NO' is_updatable
        FROM known_columns c JOIN known_relations r ON r.oid = relation JOIN known_types t ON t.oid = type_oid)"},
    {"table_privileges", R"(SELECT known_user() grantor, known_user() grantee, known_database() table_catalog,
        schema_name table_schema, name table_name, 'SELECT' privilege_type, 'NO' is_grantable FROM known_relations)"},
    {"character_sets", "SELECT 'UTF8' character_set_name, 'UCS' character_repertoire, 'UTF8' form_of_use"},
});

/// What a project has none of. A letter gives the type of the columns after it: number, text or boolean, and
/// in upper case a list of those.
constexpr auto kEmptyViews = std::to_array<View>({
    {"pg_am", "n oid t amname amtype"},
    {"pg_attrdef", "n oid adrelid adnum t adbin"},
    {"pg_auth_members", "n roleid member grantor b admin_option"},
    {"pg_collation", "n oid collnamespace t collname"},
    {"pg_constraint", R"(n oid connamespace conrelid contypid conindid conparentid confrelid N conkey confkey
        t conname contype confupdtype confdeltype confmatchtype conbin
        b condeferrable condeferred convalidated conislocal connoinherit)"},
    {"pg_depend", "n classid objid objsubid refclassid refobjid refobjsubid t deptype"},
    {"pg_description", "n objoid classoid objsubid t description"},
    {"pg_enum", "n oid enumtypid enumsortorder t enumlabel"},
    {"pg_event_trigger", "n oid t evtname"},
    {"pg_extension", "n oid extowner extnamespace t extname extversion"},
    {"pg_foreign_server", "n oid t srvname"},
    {"pg_foreign_table", "n ftrelid ftserver T ftoptions"},
    {"pg_index",
     R"(n indexrelid indrelid indnatts indnkeyatts N indkey indcollation indclass indoption t indexprs indpred
        b indisunique indnullsnotdistinct indisprimary indisexclusion indisclustered indisvalid indisready indisreplident)"},
    {"pg_indexes", "t schemaname tablename indexname tablespace indexdef"},
    {"pg_inherits", "n inhrelid inhparent inhseqno b inhdetachpending"},
    {"pg_language", "n oid t lanname"},
    {"pg_matviews", "t schemaname matviewname matviewowner definition b ispopulated"},
    {"pg_opclass", "n oid opcmethod t opcname b opcdefault"},
    {"pg_partitioned_table", "n partrelid t partstrat"},
    {"pg_policy", "n oid polrelid N polroles t polname polcmd polqual polwithcheck b polpermissive"},
    {"pg_publication", "n oid t pubname b puballtables"},
    {"pg_publication_namespace", "n oid pnpubid pnnspid"},
    {"pg_publication_rel", "n oid prpubid prrelid t prqual N prattrs"},
    {"pg_range", "n rngtypid rngsubtype rngmultitypid"},
    {"pg_rewrite", "n oid ev_class t rulename ev_type ev_enabled"},
    {"pg_sequence", "n seqrelid seqtypid seqstart seqincrement seqmax seqmin seqcache b seqcycle"},
    {"pg_sequences", "t schemaname sequencename"},
    {"pg_shdescription", "n objoid classoid t description"},
    {"pg_stat_user_tables", "n relid n_live_tup t schemaname relname"},
    {"pg_statistic_ext", "n oid stxrelid stxnamespace stxstattarget t stxname T stxkind N stxkeys"},
    {"pg_trigger", "n oid tgrelid tgfoid tgconstraint tgparentid t tgname tgenabled b tgisinternal"},
});

constexpr auto kEmptyStandardViews = std::to_array<View>({
    {"constraint_column_usage",
     "t table_catalog table_schema table_name column_name constraint_catalog constraint_schema "
     "constraint_name"},
    {"key_column_usage",
     R"(t constraint_catalog constraint_schema constraint_name table_catalog table_schema table_name
        column_name n ordinal_position position_in_unique_constraint)"},
    {"referential_constraints",
     R"(t constraint_catalog constraint_schema constraint_name unique_constraint_catalog
        unique_constraint_schema unique_constraint_name match_option update_rule delete_rule)"},
    {"routines", "t specific_name routine_catalog routine_schema routine_name routine_type data_type"},
    {"table_constraints",
     R"(t constraint_catalog constraint_schema constraint_name table_catalog table_schema table_name
        constraint_type is_deferrable initially_deferred)"},
});

constexpr auto kFunctionsOfNothing = std::to_array<std::string_view>(
    {"col_description", "obj_description", "shobj_description", "pg_get_constraintdef", "pg_get_expr",
     "pg_get_function_arguments", "pg_get_function_identity_arguments", "pg_get_function_result",
     "pg_get_indexdef", "pg_get_partkeydef", "pg_get_ruledef", "pg_get_serial_sequence",
     "pg_get_statisticsobjdef_columns", "pg_get_triggerdef"});

constexpr auto kSizeFunctions = std::to_array<std::string_view>(
    {"pg_database_size", "pg_indexes_size", "pg_relation_size", "pg_table_size", "pg_total_relation_size"});

/// Each takes a privilege last. What is listed may be read, and nothing may be changed.
constexpr auto kPrivilegeFunctions = std::to_array<std::string_view>(
    {"has_any_column_privilege", "has_column_privilege", "has_database_privilege", "has_schema_privilege",
     "has_table_privilege"});

/// The others, that do not start with pg_, which only a query of the catalog would call.
constexpr auto kOtherFunctions =
    std::to_array<std::string_view>({"format_type", "current_schemas", "to_regclass", "to_regtype"});

constexpr std::string_view kMacros = R"(
CREATE TABLE reserved_words AS SELECT keyword_name reserved_word FROM duckdb_keywords() WHERE keyword_category = 'reserved';
CREATE MACRO "user"() AS known_user();
CREATE MACRO pg_get_viewdef(id) AS '', (id, pretty) AS '';
CREATE MACRO pg_get_userbyid(id) AS known_user();
CREATE MACRO pg_encoding_to_char(id) AS 'UTF8';
CREATE MACRO pg_client_encoding() AS 'UTF8';
CREATE MACRO pg_is_in_recovery() AS false;
CREATE MACRO pg_relation_is_publishable(id) AS false;
CREATE MACRO pg_tablespace_location(id) AS '';
CREATE MACRO pg_get_keywords() AS TABLE SELECT keyword_name word FROM duckdb_keywords();
CREATE MACRO current_schemas(implicit) AS if(implicit, ['pg_catalog', 'public'], ['public']);
CREATE MACRO array_lower(list, dimension) AS if(len(list) > 0, 1, NULL);
CREATE MACRO array_upper(list, dimension) AS nullif(len(list), 0);
CREATE MACRO quote_ident(name) AS
  if(regexp_full_match(name, '[a-z_][a-z0-9_]*') AND name NOT IN (SELECT w.reserved_word FROM reserved_words w), name,
     '"' || replace(name, '"', '""') || '"');
CREATE MACRO quote_literal(text) AS '''' || replace(text, '''', '''''') || '''';
CREATE MACRO formatted(pattern, a) AS
  regexp_extract(pattern, '^(.*?)%[sIL]', 1) || CASE regexp_extract(pattern, '%([sIL])', 1)
    WHEN 'I' THEN quote_ident(a::TEXT) WHEN 'L' THEN quote_literal(a::TEXT) ELSE coalesce(a::TEXT, '') END;
CREATE MACRO unformatted(pattern) AS regexp_replace(pattern, '^.*?%[sIL]', '');
CREATE MACRO format(pattern, a) AS formatted(pattern, a) || unformatted(pattern),
  (pattern, a, b) AS formatted(pattern, a) || formatted(unformatted(pattern), b) || unformatted(unformatted(pattern));
CREATE MACRO json_build_object(a, b, c, d) AS json_object(a::TEXT, b, c::TEXT, d),
  (a, b, c, d, e, f, g, h, i, j, k, l, m, n) AS
    json_object(a::TEXT, b, c::TEXT, d, e::TEXT, f, g::TEXT, h, i::TEXT, j, k::TEXT, l, m::TEXT, n);
CREATE MACRO format_type(id, modifier) AS
  CASE WHEN id IN (1700, 1231) AND modifier::INTEGER > 0
    THEN 'numeric(' || ((modifier::INTEGER - 4) >> 16) || ',' || ((modifier::INTEGER - 4) & 65535) || if(id = 1700, ')', ')[]')
    ELSE type_names()[id::BIGINT] END;
CREATE MACRO without_catalog(name) AS regexp_replace(replace(lower(name::TEXT), '"', ''), '^pg_catalog\.', '');
CREATE MACRO regclass_number(name) AS coalesce(TRY_CAST(name AS BIGINT), relation_numbers()[without_catalog(name)]);
CREATE MACRO regclass_name(id) AS relation_names()[id::BIGINT];
CREATE MACRO regtype_number(name) AS coalesce(TRY_CAST(name AS BIGINT), type_numbers()[without_catalog(name)]);
CREATE MACRO regtype_name(id) AS type_names()[id::BIGINT];
CREATE MACRO regnamespace_number(wanted) AS (SELECT s.oid FROM known_schemas s WHERE lower(s.name) = without_catalog(wanted));
CREATE MACRO regnamespace_name(id) AS (SELECT s.label FROM (SELECT oid number, name AS label FROM known_schemas) s WHERE s.number = id);
CREATE MACRO regproc_number(name) AS without_catalog(name);
CREATE MACRO regproc_name(id) AS id::TEXT;
CREATE MACRO to_regclass(name) AS regclass_number(name);
CREATE MACRO to_regtype(name) AS regtype_number(name);
CREATE MACRO standard_views._pg_expandarray(list) AS {'x': list[1], 'n': 1};
)";

std::string select_of_no_rows(std::string_view columns) {
  std::vector<std::string> items;
  std::string type;
  for (const std::string_view word : sql::tokens_of(columns)) {
    if (word.size() == 1) {
      type = same_name(word, "n") ? "BIGINT" : same_name(word, "t") ? "TEXT" : "BOOLEAN";
      type += word.front() < 'a' ? "[]" : "";
    } else {
      items.push_back(fmt::format("NULL::{} {}", type, quote_name(word)));
    }
  }
  return "SELECT " + join(items, ", ") + " WHERE false";
}

std::string types_script() {
  std::vector<std::string> rows;
  std::vector<std::string> names;
  std::vector<std::string> numbers;
  for (const ScalarType& type : scalar_types()) {
    rows.push_back(
        fmt::format("({0}, '{1}', '{2}', {3}, '{4}', 0, {5}), ({5}, '_{1}', '{2}[]', -1, 'A', {0}, 0)",
                    type.oid, type.name, type.standard_name, type.size, type.category, type.array_oid));
    names.push_back(fmt::format("{0}: '{2}', {1}: '{2}[]'", type.oid, type.array_oid, type.standard_name));
    numbers.push_back(fmt::format("'{}': {}", type.name, type.oid));
    if (type.name != type.standard_name) {
      numbers.push_back(fmt::format("'{}': {}", type.standard_name, type.oid));
    }
  }
  return fmt::format(
      "CREATE TABLE known_types(oid BIGINT, name TEXT, standard_name TEXT, size INTEGER, category TEXT, "
      "element INTEGER, array_oid INTEGER); INSERT INTO known_types VALUES {};"
      "CREATE MACRO type_names() AS MAP {{{}}}; CREATE MACRO type_numbers() AS MAP {{{}}};",
      join(rows, ", "), join(names, ", "), join(numbers, ", "));
}

/// Only those that no session can change.
std::string settings_script() {
  std::vector<std::string> rows;
  for (const Setting& setting : Settings("", "", 0).all()) {
    if (setting.is_fixed && !setting.value.empty()) {
      rows.push_back(fmt::format("({}, {})", quote_text(setting.name), quote_text(setting.value)));
    }
  }
  return "CREATE TABLE known_settings(name TEXT, setting TEXT); INSERT INTO known_settings VALUES " +
         join(rows, ", ") + ';';
}

std::string functions_script() {
  std::string script(kMacros);
  for (const std::string_view name : kFunctionsOfNothing) {
    script += fmt::format("CREATE MACRO {0}(a) AS {1}, (a, b) AS {1}, (a, b, c) AS {1};", name, "NULL::TEXT");
  }
  for (const std::string_view name : kSizeFunctions) {
    script += fmt::format("CREATE MACRO {}(a) AS NULL::BIGINT;", name);
  }
  for (const std::string_view name : kPrivilegeFunctions) {
    script += fmt::format("CREATE MACRO {0}(a, p) AS {1}, (a, b, p) AS {1}, (a, b, c, p) AS {1};", name,
                          "regexp_matches(p, '(?i)select|usage|connect')");
  }
  return script;
}

std::string views_script() {
  std::string script;
  const auto define = [&](std::string_view schema, std::string_view name, std::string_view select) {
    script += fmt::format("CREATE VIEW {}.{} AS {};", schema, name, select);
  };
  for (const View& view : kViews) {
    define("main", view.name, view.definition);
  }
  for (const View& view : kEmptyViews) {
    define("main", view.name, select_of_no_rows(view.definition));
  }
  for (const View& view : kStandardViews) {
    define(kStandardSchema, view.name, view.definition);
  }
  for (const View& view : kEmptyStandardViews) {
    define(kStandardSchema, view.name, select_of_no_rows(view.definition));
  }
  return script;
}

}  // namespace

bool is_catalog_name(std::string_view token, bool is_called) {
  const auto is_it = [&](std::string_view name) { return names(token, name); };
  const bool has_prefix = same_name(token.substr(token.starts_with('"') ? 1 : 0, 3), "pg_");
  if (is_called) {
    return (has_prefix && !is_it("pg_typeof")) || std::ranges::any_of(kFunctionsOfNothing, is_it) ||
           std::ranges::any_of(kPrivilegeFunctions, is_it) || std::ranges::any_of(kOtherFunctions, is_it);
  }
  return has_prefix && (std::ranges::any_of(kViews, is_it, &View::name) ||
                        std::ranges::any_of(kEmptyViews, is_it, &View::name));
}

const std::string& schema_script() {
  static const std::string script = fmt::format("CREATE SCHEMA {};", kStandardSchema) + types_script() +
                                    settings_script() + functions_script() + views_script();
  return script;
}

}  // namespace cubit::pg
