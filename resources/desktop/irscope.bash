# Completion for irscope. Commands and options come from its --help, so they cannot fall behind.
_irscope() {
  local program=$1 current=$2 previous=$3 words= data
  data=$(dirname "$(readlink -f "$(command -v "$program")")")/../share/irscope
  case $previous in
    --pipeline) words=$(basename -s .json "$data"/pipelines/*.json) ;;
    --target) words=$(basename -s .json "$data"/targets/*.json) ;;
    --view) words="barriers cmx dataflow cfg diff" ;;
    *)
      if ((COMP_CWORD == 1)); then
        words="$("$program" --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p') --help --version"
      elif [[ $current == -* ]] && "$program" --help | grep -qF "  ${COMP_WORDS[1]} "; then
        words=$("$program" "${COMP_WORDS[1]}" --help | grep -oE -- '--[a-z][a-z-]*' | sort -u)
      fi
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
  # The first word may be a file too.
  if ((COMP_CWORD == 1)); then
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$current")
  fi
}
complete -o default -F _irscope irscope
