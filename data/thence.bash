# Completion for thence. Commands and options come from --help, and a program's args from `thence describe`.
# shellcheck shell=bash

_thence_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
}

_thence_args() {
    local word
    for word in "${words[@]}"; do
        [[ $word != *.thence ]] ||
            "$1" describe --json "$word" 2>/dev/null | grep -oP '"name": "\K\w+(?=", "type")' | sed 's/$/=/'
    done
}

_thence() {
    local cur prev words cword command
    _init_completion -n = || return
    command=("${words[1]}")
    [[ ${words[1]} != @(pool|cache|network|trace) ]] || ((cword < 3)) || command+=("${words[2]}")

    if ((cword == 1)); then
        _thence_offer "--help --version $(LC_ALL=C "$1" --help | grep -oP '^  \K[a-z]+')"
    elif [[ ${words[1]} == @(pool|cache|network|trace) ]] && ((cword == 2)); then
        _thence_offer "$(LC_ALL=C "$1" "${words[1]}" --help | grep -oP '^  thence [a-z]+ \K[a-z]+')"
    elif [[ $cur == *=* ]]; then
        cur=${cur##*=}
        _filedir
    elif [[ $cur == -* ]]; then
        _thence_offer "$(LC_ALL=C "$1" "${command[@]}" --help | grep -oP '^  (-., )?\K--[-a-z]+')"
    elif [[ $prev == --@(set|in|out) ]]; then
        _thence_offer "$(_thence_args "$1")"
    elif [[ $prev == --missing ]]; then
        _thence_offer nan
    elif [[ $prev == --schedule ]]; then
        _thence_offer 'finish-time cost-matrix round-robin'
    elif [[ $prev == --view ]]; then
        _thence_offer "graph timeline traffic network calls array probe"
    elif [[ $prev == --colour-by ]]; then
        _thence_offer "host routine iteration"
    elif [[ $prev != -* && ${words[1]} == draw ]]; then
        _filedir "@(thence|trace)"
    elif [[ $prev != -* && ${words[1]} == @(run|check|build|describe) ]]; then
        _filedir thence
    else
        _filedir
    fi
}

complete -F _thence thence
