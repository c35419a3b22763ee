#include <dlfcn.h>

#include <exception>

#include "model/text/encoding.hpp"
#include "source/messages/row_writer.hpp"

namespace cubit::source {
namespace {

/// It stays loaded, as its code may have left threads or handlers behind.
const cubit_parser& load(const std::string& path) {
  void* library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw UserError(ErrorCode::kBadSource, "Cannot load the plug-in: {}.", ::dlerror());
  }
  const auto entry = reinterpret_cast<decltype(&cubit_get_parser)>(::dlsym(library, "cubit_get_parser"));
  const cubit_parser* parser = entry != nullptr ? entry() : nullptr;
  if (parser != nullptr && (parser->version < 1 || parser->version > CUBIT_PARSER_VERSION)) {
    throw UserError(
        ErrorCode::kBadSource,
        "The plug-in {} is for version {} of the interface, but this cubit has version {}. Compile it "
        "with this cubit's header.",
        path, parser->version, CUBIT_PARSER_VERSION);
  }
  if (parser == nullptr || parser->open == nullptr || parser->parse == nullptr || parser->close == nullptr) {
    throw UserError(ErrorCode::kBadSource,
                    "{} is no parser: it must export cubit_get_parser, which gives open, parse and close.",
                    path);
  }
  return *parser;
}

class PluginParser final : public Parser, private cubit_rows {
 public:
  explicit PluginParser(const MessageFormat& format) : cubit_rows{add_row}, plugin_(load(format.plugin)) {
    std::vector<const char*> names;
    for (const Field& field : format.fields) {
      if (field.column && format.types[*field.column].id == TypeId::kVarchar) {
        text_fields_.push_back(names.size());
      }
      names.push_back(field.name.c_str());
    }
    const cubit_parser_setup setup{format.config.c_str(), names.data(), names.size()};
    if (const char* reason = plugin_.open(&setup, &state_)) {
      throw UserError(ErrorCode::kBadSource, "The plug-in {} refuses the table: {}", format.plugin, reason);
    }
  }
  PluginParser(const PluginParser&) = delete;
  PluginParser& operator=(const PluginParser&) = delete;
  ~PluginParser() override { plugin_.close(state_); }

  void parse(const Message& message, RowWriter& rows) override {
    rows_ = &rows;
    const char* reason = plugin_.parse(state_, &message, this);
    if (failure_) {
      std::rethrow_exception(std::exchange(failure_, nullptr));
    }
    if (reason != nullptr) {
      throw BadMessage("{}", to_utf8(reason, "UTF-8"));
    }
  }

 private:
  /// No exception may pass through the plug-in's code.
  static void add_row(cubit_rows* rows, const cubit_value* values) noexcept {
    auto& self = *static_cast<PluginParser*>(rows);
    if (self.failure_) {
      return;
    }
    try {
      for (const std::size_t field : self.text_fields_) {
        if (values[field].kind == CUBIT_TEXT && !is_utf8({values[field].as.text, values[field].size})) {
          throw BadMessage("The plug-in gave text that is not UTF-8.");
        }
      }
      self.rows_->add_row(values);
    } catch (...) {
      self.failure_ = std::current_exception();
    }
  }

  const cubit_parser& plugin_;
  void* state_ = nullptr;
  std::vector<std::size_t> text_fields_;
  RowWriter* rows_ = nullptr;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<Parser> make_plugin_parser(const MessageFormat& format) {
  return std::make_unique<PluginParser>(format);
}

}  // namespace cubit::source
