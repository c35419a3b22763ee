/* A parser plug-in that checks each payment against the rules that sample.sql also writes to rules.csv.
 *
 *   cc -O2 -shared -fPIC -I include examples/fraud/rules_plugin.c -o libfraud_rules.so */
#define _GNU_SOURCE
#include <cubit/parser.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BRANCH, CHANNEL, RULE, VALUE, TIME, FIELD_COUNT };
enum { FEATURE_COUNT = 3, MAX_RULES = 1000 };

static const char* const field_names[FIELD_COUNT] = {"branch", "channel", "rule", "value", "time"};
static const char* const features[FEATURE_COUNT] = {"amount", "distance", "velocity"};

typedef struct {
  int count;
  struct {
    char name[16];
    uint32_t name_size;
    int threshold;
  } each[MAX_RULES];
} rule_set;

static const char* open_rules(const cubit_parser_setup* setup, void** state) {
  for (size_t field = 0; field < FIELD_COUNT; ++field) {
    if (setup->field_count != FIELD_COUNT || strcmp(setup->fields[field], field_names[field]) != 0) {
      return "It gives the columns branch, channel, rule and value, and then the timestamp 'time'.";
    }
  }
  const int count = atoi(setup->config);
  if (count < 1 || count > MAX_RULES) {
    return "Its config is the number of rules, up to 1000.";
  }
  rule_set* rules = malloc(sizeof(rule_set));
  if (rules == NULL) {
    return "Out of memory.";
  }
  rules->count = count;
  for (int rule = 0; rule < count; ++rule) {
    rules->each[rule].name_size = snprintf(rules->each[rule].name, sizeof(rules->each[rule].name), "%s_%03d",
                                           features[rule % FEATURE_COUNT], rule);
    rules->each[rule].threshold = 50 + rule * 37 % 950;
  }
  *state = rules;
  return NULL;
}

/* The string or whole number after "key": in a flat JSON object without escapes, or else NULL. */
static cubit_value member(const cubit_message* message, const char* key) {
  char label[32];
  const int label_size = snprintf(label, sizeof(label), "\"%s\":", key);
  const char* end = message->bytes + message->size;
  const char* next = memmem(message->bytes, message->size, label, label_size);
  cubit_value value = {0};
  for (next = next == NULL ? end : next + label_size; next < end && *next == ' ';) {
    ++next;
  }
  const char* quote = next < end && *next == '"' ? memchr(next + 1, '"', end - next - 1) : NULL;
  if (quote != NULL) {
    return (cubit_value){CUBIT_TEXT, quote - next - 1, {.text = next + 1}};
  }
  for (int digits = 0; next < end && *next >= '0' && *next <= '9'; ++next) {
    if (++digits > 15) {
      return (cubit_value){0};
    }
    value.kind = CUBIT_INTEGER;
    value.as.integer = value.as.integer * 10 + (*next - '0');
  }
  return value;
}

static const char* check_payment(void* state, const cubit_message* message, cubit_rows* rows) {
  const rule_set* rules = state;
  int64_t measured[FEATURE_COUNT];
  for (int feature = 0; feature < FEATURE_COUNT; ++feature) {
    const cubit_value value = member(message, features[feature]);
    if (value.kind != CUBIT_INTEGER) {
      return "A payment needs a whole amount, distance and velocity.";
    }
    measured[feature] = value.as.integer;
  }
  cubit_value row[FIELD_COUNT] = {[BRANCH] = member(message, "branch"),
                                  [CHANNEL] = member(message, "channel"),
                                  [RULE] = {CUBIT_TEXT},
                                  [VALUE] = {CUBIT_INTEGER},
                                  [TIME] = member(message, "time")};
  for (int rule = 0; rule < rules->count; ++rule) {
    row[RULE].as.text = rules->each[rule].name;
    row[RULE].size = rules->each[rule].name_size;
    row[VALUE].as.integer = measured[rule % FEATURE_COUNT] * 100 / rules->each[rule].threshold;
    rows->add(rows, row);
  }
  return NULL;
}

const cubit_parser* cubit_get_parser(void) {
  static const cubit_parser parser = {CUBIT_PARSER_VERSION, open_rules, check_payment, free};
  return &parser;
}
