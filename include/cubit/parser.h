/* The interface of a plug-in that turns Kafka messages into rows; see docs/kafka.md.
 *
 * A plug-in is a shared library that exports cubit_get_parser. It runs inside cubit's process, and must give
 * the same rows whenever it sees the same message. Later versions only add members at the ends of structs,
 * and cubit goes on loading plug-ins that were compiled for earlier ones. */
#ifndef CUBIT_PARSER_H
#define CUBIT_PARSER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CUBIT_PARSER_VERSION 1

enum { CUBIT_NULL, CUBIT_BOOLEAN, CUBIT_INTEGER, CUBIT_REAL, CUBIT_TEXT };

/* cubit converts a value to its column's type; if that cannot hold it, the message is a bad one. Text is
 * UTF-8, and may spell a number or a time. All zeros is NULL. */
typedef struct cubit_value {
  uint32_t kind;
  uint32_t size; /* Of text, in bytes. */
  union {
    int64_t integer; /* Also of a boolean: 0 or 1. */
    double real;
    const char* text;
  } as;
} cubit_value;

/* Its bytes are valid during the call, and do not end with a zero. */
typedef struct cubit_message {
  const char* bytes;
  size_t size;
  const char* key; /* Null if it has none. */
  size_t key_size;
  int32_t partition;
  int64_t offset;
  int64_t timestamp; /* Milliseconds since 1970; -1 if it has none. */
} cubit_message;

typedef struct cubit_rows {
  /* Copies one row: a value for each of the setup's fields, in their order. */
  void (*add)(struct cubit_rows* rows, const cubit_value* values);
} cubit_rows;

/* Valid during the call. */
typedef struct cubit_parser_setup {
  const char* config;        /* The table's `config`, or "". */
  const char* const* fields; /* The table's columns in lower case, less those that cubit fills in. */
  size_t field_count;
} cubit_parser_setup;

/* Each thread opens a state of its own. `open` and `parse` return null for success, or else the reason, which
 * must stay valid until the thread's next call. */
typedef struct cubit_parser {
  uint32_t version; /* CUBIT_PARSER_VERSION */
  const char* (*open)(const cubit_parser_setup* setup, void** state);

  /* Adds any number of rows. If it fails, they are dropped and the message becomes a dead letter. */
  const char* (*parse)(void* state, const cubit_message* message, cubit_rows* rows);

  /* Called once for each `open` that succeeded. */
  void (*close)(void* state);
} cubit_parser;

__attribute__((visibility("default"))) const cubit_parser* cubit_get_parser(void);

#ifdef __cplusplus
}
#endif

#endif
