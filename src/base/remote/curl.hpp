#pragma once

#include <curl/curl.h>

#include "base/shared_library.hpp"

namespace cubit {

/// libcurl, loaded on first use.
struct Curl {
  SharedLibrary library{"libcurl.so.4", "S3 and webhooks need libcurl: install it."};
  CUBIT_IMPORT(curl_global_init);
  CUBIT_IMPORT(curl_easy_init);
  CUBIT_IMPORT(curl_easy_reset);
  CUBIT_IMPORT(curl_easy_escape);
  CUBIT_IMPORT(curl_free);
  CUBIT_IMPORT(curl_easy_setopt);
  CUBIT_IMPORT(curl_easy_perform);
  CUBIT_IMPORT(curl_easy_getinfo);
  CUBIT_IMPORT(curl_easy_header);
  CUBIT_IMPORT(curl_easy_strerror);
  CUBIT_IMPORT(curl_easy_cleanup);
  CUBIT_IMPORT(curl_slist_append);
  CUBIT_IMPORT(curl_slist_free_all);
  CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
};

inline const Curl& curl() {
  static const Curl kCurl;
  return kCurl;
}

}  // namespace cubit
