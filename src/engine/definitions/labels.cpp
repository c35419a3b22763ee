#include "engine/definitions/labels.hpp"

#include "base/text.hpp"
#include "catalog/documents.hpp"
#include "model/stored_form.hpp"

namespace cubit::engine {
namespace {

constexpr std::string_view kDocumentKind = "labels";

std::string document_name(std::string_view kind, std::string_view name) {
  return fmt::format("{} {}", kind, lower_case(name));
}

bool is_same(const Table& left, const Table& right) {
  return same_definition(left.definition, right.definition) && left.schema == right.schema;
}

template <class Entry>
bool is_same(const Entry& left, const Entry& right) {
  return same_definition(left.definition, right.definition);
}

class Update {
 public:
  Update(catalog::Writer& writer, const Project& old, const Project& next, const Authorship& authorship,
         Time now)
      : writer_(writer), old_(old), next_(next), authorship_(authorship), now_(now) {}

  template <class Entry>
  void objects(const char* kind, const std::deque<Entry>& (Project::*all)() const,
               const Entry* (Project::*find)(std::string_view) const) {
    for (const Entry& entry : (old_.*all)()) {
      if ((next_.*find)(entry.definition.name.text) == nullptr) {
        remove_labels(writer_, old_.name(), kind, entry.definition.name.text);
      }
    }
    for (const Entry& entry : (next_.*all)()) {
      const Entry* was = (old_.*find)(entry.definition.name.text);
      object(kind, entry.definition.name.text, was == nullptr, was != nullptr && !is_same(*was, entry));
    }
  }

  void object(const char* kind, const std::string& name, bool is_new, bool is_changed) {
    const auto given = authorship_.labels.find({kind, name});
    if (!is_new && !is_changed && given == authorship_.labels.end()) {
      return;
    }
    edit_labels(writer_, old_.name(), kind, name, now_, [&](Labels& labels) {
      const Labels before = labels;
      if (given != authorship_.labels.end()) {
        labels = given->second;
      }
      if (labels.owner.empty()) {
        labels.owner = is_new ? authorship_.author : before.owner;
      }
      labels.created = is_new ? now_ : before.created;
      labels.modified = is_changed ? now_ : before.modified;
    });
  }

 private:
  catalog::Writer& writer_;
  const Project& old_;
  const Project& next_;
  const Authorship& authorship_;
  Time now_;
};

}  // namespace

ProjectLabels::ProjectLabels(catalog::Reader& reader, const std::string& project) {
  for (catalog::Document& document : catalog::list_documents(reader, kDocumentKind, project)) {
    texts_[document.name] = std::move(document.text);
  }
}

Labels ProjectLabels::of(std::string_view kind, std::string_view name) const {
  const auto found = texts_.find(document_name(kind, name));
  return found == texts_.end() ? Labels() : parse_labels(found->second);
}

void edit_labels(catalog::Writer& writer, const std::string& project, std::string_view kind,
                 std::string_view name, Time now, const LabelEdit& edit) {
  const std::string document = document_name(kind, name);
  const Labels before =
      parse_labels(catalog::find_document(writer, kDocumentKind, project, document).value_or("{}"));
  Labels labels = before;
  edit(labels);
  if (labels != before) {
    labels.modified = now;
    catalog::put_document(writer, kDocumentKind, {project, document, to_text(labels)});
  }
}

void remove_labels(catalog::Writer& writer, const std::string& project, std::string_view kind,
                   std::string_view name) {
  catalog::remove_document(writer, kDocumentKind, project, document_name(kind, name));
}

void update_labels(catalog::Writer& writer, const Project& old, const Project& next,
                   const Authorship& authorship, Time now) {
  Update update(writer, old, next, authorship, now);
  update.object(kProjectKind, "", old.stored().empty(), old.stored() != next.stored());
  update.objects(kTableKind, &Project::tables, &Project::find_table);
  update.objects(kModelKind, &Project::models, &Project::find_model);
  update.objects(kCubeKind, &Project::cubes, &Project::find_cube);
}

}  // namespace cubit::engine
