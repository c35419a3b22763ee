#include "build/inputs.hpp"

#include "base/parallel.hpp"

namespace cubit::build {

GlobalDictionaries open_dictionaries(const Shape& shape, DictionaryStore& store) {
  GlobalDictionaries dictionaries;
  for (std::size_t state = 0; state < shape.states.size(); ++state) {
    if (const StateSpec& spec = shape.states[state]; spec.kind == StateKind::kIds) {
      dictionaries.try_emplace(shape.state_inputs[state].value(), store, spec.input, spec.input_type);
    }
  }
  return dictionaries;
}

Inputs::Inputs(const Shape& shape, GlobalDictionaries& dictionaries) : shape_(shape) {
  for (auto& [input, dictionary] : dictionaries) {
    numberings_.try_emplace(input, dictionary, dictionary.type());
  }
}

Inputs::Thread::Thread(Inputs& shared) : shape_(shared.shape_) {
  for (const BoundExpr* argument : shape_.arguments) {
    arguments.emplace_back(argument->type);
  }
  for (auto& [input, numbering] : shared.numberings_) {
    numberers_.try_emplace(input, numbering);
  }
}

void Inputs::Thread::make(std::span<Column> inputs) {
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const InputForm& form = shape_.inputs[input];
    if (form.tuple) {
      std::vector<const Column*> parts;
      std::ranges::transform(form.arguments, std::back_inserter(parts),
                             [&](std::size_t i) { return &arguments[i]; });
      Column tuples = make_tuples(parts, *form.tuple);
      form.numbered ? numberers_.at(input).number(tuples, inputs[input])
                    : void(inputs[input] = std::move(tuples));
    } else if (form.numbered) {
      numberers_.at(input).number(arguments[form.arguments.front()], inputs[input]);
    }
  }
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    if (const InputForm& form = shape_.inputs[input]; !form.tuple && !form.numbered) {
      std::swap(inputs[input], arguments[form.arguments.front()]);
    }
  }
  std::ranges::for_each(arguments, &Column::clear);
}

std::size_t Inputs::bytes() const {
  std::size_t total = 0;
  for (const auto& [input, numbering] : numberings_) {
    total += numbering.bytes();
  }
  return total;
}

void Inputs::commit_ids(Control& control) {
  for (auto& [input, numbering] : numberings_) {
    numbering.commit(control);
  }
}

Cells Inputs::renumber(Cells cells) const {
  for (const auto& entry : numberings_) {
    const std::size_t state =
        std::ranges::find(shape_.state_inputs, std::optional(entry.first)) - shape_.state_inputs.begin();
    parallel_for(cells.chunks.size(),
                 [&](std::size_t chunk) { entry.second.renumber(cells.chunks[chunk].states[state]); });
  }
  return cells;
}

}  // namespace cubit::build
