#pragma once

#include <librdkafka/rdkafka.h>

#include <memory>

#include "base/shared_library.hpp"

namespace cubit::source {

struct KafkaLibrary {
  SharedLibrary library{"librdkafka.so.1", "Reading Kafka needs it: install librdkafka1."};
  CUBIT_IMPORT(rd_kafka_ConfigEntry_name);
  CUBIT_IMPORT(rd_kafka_ConfigEntry_value);
  CUBIT_IMPORT(rd_kafka_ConfigResource_configs);
  CUBIT_IMPORT(rd_kafka_ConfigResource_destroy);
  CUBIT_IMPORT(rd_kafka_ConfigResource_new);
  CUBIT_IMPORT(rd_kafka_DescribeConfigs);
  CUBIT_IMPORT(rd_kafka_DescribeConfigs_result_resources);
  CUBIT_IMPORT(rd_kafka_conf_destroy);
  CUBIT_IMPORT(rd_kafka_conf_new);
  CUBIT_IMPORT(rd_kafka_conf_set);
  CUBIT_IMPORT(rd_kafka_conf_set_error_cb);
  CUBIT_IMPORT(rd_kafka_conf_set_log_cb);
  CUBIT_IMPORT(rd_kafka_conf_set_opaque);
  CUBIT_IMPORT(rd_kafka_consume_queue);
  CUBIT_IMPORT(rd_kafka_consume_start_queue);
  CUBIT_IMPORT(rd_kafka_consume_stop);
  CUBIT_IMPORT(rd_kafka_destroy);
  CUBIT_IMPORT(rd_kafka_err2str);
  CUBIT_IMPORT(rd_kafka_event_DescribeConfigs_result);
  CUBIT_IMPORT(rd_kafka_event_destroy);
  CUBIT_IMPORT(rd_kafka_last_error);
  CUBIT_IMPORT(rd_kafka_message_destroy);
  CUBIT_IMPORT(rd_kafka_message_errstr);
  CUBIT_IMPORT(rd_kafka_message_timestamp);
  CUBIT_IMPORT(rd_kafka_metadata_destroy);
  CUBIT_IMPORT(rd_kafka_new);
  CUBIT_IMPORT(rd_kafka_offsets_for_times);
  CUBIT_IMPORT(rd_kafka_poll);
  CUBIT_IMPORT(rd_kafka_queue_destroy);
  CUBIT_IMPORT(rd_kafka_queue_new);
  CUBIT_IMPORT(rd_kafka_queue_poll);
  CUBIT_IMPORT(rd_kafka_topic_destroy);
  CUBIT_IMPORT(rd_kafka_topic_new);
  CUBIT_IMPORT(rd_kafka_topic_partition_list_add);
  CUBIT_IMPORT(rd_kafka_topic_partition_list_destroy);
  CUBIT_IMPORT(rd_kafka_topic_partition_list_new);

  // A struct has the same name.
  decltype(&::rd_kafka_metadata) request_metadata =
      library.function<decltype(::rd_kafka_metadata)>("rd_kafka_metadata");
};

inline const KafkaLibrary& kafka() {
  static const KafkaLibrary library;
  return library;
}

template <class Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

}  // namespace cubit::source
