#include "cli/line_editor.hpp"

#include <histedit.h>

#include <clocale>
#include <csignal>
#include <cstdio>

#include "cli/interrupt.hpp"

namespace cubit::cli {

struct LineEditor::Impl {
  static char* prompt_of(EditLine* editor) {
    void* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return static_cast<Impl*>(self)->prompt.data();
  }

  std::string history_path;
  std::string prompt;
  std::unique_ptr<History, decltype(&history_end)> past{history_init(), history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> editor{nullptr, el_end};
  HistEvent event{};
};

LineEditor::LineEditor(std::string history_path) : impl_(std::make_unique<Impl>()) {
  constexpr int kHistoryEntries = 1000;
  std::setlocale(LC_CTYPE, "C.UTF-8");
  impl_->history_path = std::move(history_path);
  history(impl_->past.get(), &impl_->event, H_SETSIZE, kHistoryEntries);
  history(impl_->past.get(), &impl_->event, H_SETUNIQUE, 1);
  history(impl_->past.get(), &impl_->event, H_LOAD, impl_->history_path.c_str());

  impl_->editor.reset(el_init("cubit", stdin, stdout, stderr));
  EditLine* editor = impl_->editor.get();
  el_set(editor, EL_CLIENTDATA, impl_.get());
  el_set(editor, EL_PROMPT, Impl::prompt_of);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_HIST, history, impl_->past.get());
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_source(editor, nullptr);
}

LineEditor::~LineEditor() = default;

std::optional<std::string> LineEditor::read(std::string prompt) {
  impl_->prompt = std::move(prompt);
  Control typing;
  const CancelOnSignal interruptible(typing);
  int length = 0;
  if (const char* line = el_gets(impl_->editor.get(), &length)) {
    return line;
  }
  std::fputc('\n', stdout);
  std::fflush(stdout);
  return typing.cancelled() && last_interrupt() == SIGINT ? std::optional<std::string>("") : std::nullopt;
}

void LineEditor::remember(const std::string& entry) {
  history(impl_->past.get(), &impl_->event, H_ENTER, entry.c_str());
  history(impl_->past.get(), &impl_->event, H_SAVE, impl_->history_path.c_str());
}

}  // namespace cubit::cli
