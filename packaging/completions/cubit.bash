# shellcheck shell=bash
# The program lists its own commands and options. Where it has none to offer, bash completes file names.
_cubit() {
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2> /dev/null | cut -d : -f 1)
}
complete -o default -F _cubit cubit
