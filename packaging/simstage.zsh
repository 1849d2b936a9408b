#compdef simstage
if ((CURRENT == 2)); then
    compadd -- $($words[1] --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p')
elif [[ $PREFIX == -* ]]; then
    compadd -- $($words[1] $words[2] --help 2>/dev/null | sed -n 's/^  \(-[-a-z]*\).*/\1/p')
else
    _files
fi
