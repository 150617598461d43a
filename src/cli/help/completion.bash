# Completion of kerntape's commands and options in bash. Made by `kerntape completion bash`.

_kerntape() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local command=${COMP_WORDS[1]} first=2 options='' runs_program='' words=''
    local names levels shells i
    COMPREPLY=()
    _kerntape_commands
    if [[ $command == help ]]; then
        command=${COMP_WORDS[2]} first=3
    fi
    # bash makes three words of --level=full.
    if [[ $current == = ]]; then
        current=''
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    if ((COMP_CWORD < first)); then
        words="${names[*]%% *} --help --version"
    elif ((COMP_CWORD == first)) && [[ " ${names[*]/ /:}" == *" $command:"* ]]; then
        for i in "${names[@]}"; do
            [[ $i == "$command "* ]] && words+=" ${i#* }"
        done
    else
        _kerntape_options "$command" || _kerntape_options "$command ${COMP_WORDS[first]}"
        for ((i = first; i < COMP_CWORD; i++)); do
            [[ $runs_program && ${COMP_WORDS[i]} == -- ]] || continue
            ((i + 1 == COMP_CWORD)) && mapfile -t COMPREPLY < <(compgen -c -- "$current")
            return 0
        done
        if [[ $previous == --level ]]; then
            words=$levels
        elif [[ $previous == completion && $current != -* ]]; then
            words=$shells
        elif [[ $current == -* ]]; then
            words=$options
        fi
    fi
    [[ $words ]] && mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current" | sort -u)
    return 0
}

complete -o default -F _kerntape kerntape

