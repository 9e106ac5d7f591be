"""PowerShell and cmd: what is denied, and what only looks like it."""

import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadbook.extras.hooks.programs import changes_of, named_paths, programs_in
from threadbook.extras.hooks.tools import why_reserved

ENCODED = base64.b64encode("del a.md".encode("utf-16-le")).decode()
CHANGES = {
    r"Set-Content -Value 'It''s', two -Path notes\a.md": [("put", "notes/a.md", "It's\ntwo\n")],
    "sc -Lit:a.md -NoNewline -Encoding utf8 x": [("put", "a.md", "x")],
    'ADD-CONTENT a.md "`nRain `"now`""': [("append", "a.md", '\nRain "now"\n')],
    "'x' |\n  Out-File a.md -App": [("append", "a.md", "x\n")],
    "Write-Output x | Tee-Object -FilePath a.md": [("put", "a.md", "x\n")],
    "(gc a.md -Raw) -replace 'x', 'y' | Set-Content `\n a.md": [("put", "a.md", None)],
    "@'\nrm b.md > c.md\n'@ >> a.md": [("append", "a.md", "rm b.md > c.md\n")],
    '$n = 4\n@"\n"Tree" $n\n"@ | ac a.md': [("append", "a.md", '"Tree" 4\n')],
    "npm test *> a.md 2>&1; ls 2>$null": [("put", "a.md", None)],
    "$file = Join-Path $PWD 'a.md'; clc $file": [("put", "./a.md", "")],
    r'$top = "notes"; ri -r -fo "$top\a.md", b.md': [
        ("delete", "notes/a.md", None),
        ("delete", "b.md", None),
    ],
    "if (Test-Path a.md) { del a.md } # del b.md": [("delete", "a.md", None)],
    "gi a.md | % { Remove-Item $_.FullName }": [("delete", "a.md", None)],
    "Get-ChildItem notes -Filter *.bak | Remove-Item": [("delete", "notes/*.bak", None)],
    "Push-Location notes; Pop-Location; sl old; erase a.md": [("delete", "old/a.md", None)],
    "foreach ($file in gci notes *.bak) { ri $file }": [("delete", "notes/*.bak", None)],
    "Move-Item -Destination b.md a.md": [("move", "b.md", None)],
    r"Rename-Item notes\a.md -NewName b.md": [("move", "notes/b.md", None)],
    "cpi a.md b.md -Force": [("copy", "b.md", None)],
    "New-Item notes -Name a.md -ItemType File -Force": [("put", "notes/a.md", "")],
    "ni a.md -Value x": [("append", "a.md", "x")],
    r'[System.IO.File]::WriteAllText("$pwd\a.md", "x" + "y")': [("put", "./a.md", "xy")],
    "[IO.File]::AppendAllText((Resolve-Path a.md).Path, 'x')": [("append", "a.md", "x")],
    "[void][io.file]::Delete('a.md')": [("delete", "a.md", None)],
    "$p = @{ Path = 'a.md'; Value = 'x', 'y' }; Set-Content @p": [("put", "a.md", "x\ny\n")],
    "$p = [ordered]@{\n 'FilePath' = 'a.md' # the log\n Append = $true\n}\n'x' | Out-File @p": [
        ("append", "a.md", "x\n")
    ],
    "$p = @{Append=$false}; $p.FilePath = 'a.md'; 'x' | Out-File @P": [("put", "a.md", "x\n")],
    "$p = @{}; $p['Path'] = 'a.md'; $p.Add('Destination', 'b.md'); mi @p": [("move", "b.md", None)],
    "$p = @{Force=$true}; $p += @{LiteralPath='a.md'}; $q = $p.Clone(); ri @q": [("delete", "a.md", None)],
    "$p = @('a.md', 'x'); Set-Content @p": [("put", "a.md", "x\n")],
    "$p = @{Old='a.md'; New='b.md'}; ri $p.Old": [("delete", "a.md", None)],
    "$p = 'a.md', 'b.md'; ri $p[-1]": [("delete", "b.md", None)],
    "$p = @{Path='a.md'; WhatIf=$true}; ri @p; ri @unknown": [],
    "Clear-Content @unknown a.md": [("put", "a.md", "")],
    r"$name = 'a'; ri notes\$name.md": [("delete", "notes/a.md", None)],
    "(Get-Item a.md).Delete()": [("delete", "a.md", None)],
    "$f = gi a.md; $f.IsReadOnly = $false; if($f.Exists){[void]$f.MoveTo('b.md')}": [("move", "b.md", None)],
    "gci notes *.bak | ForEach-Object { $_.Delete() }": [("delete", "notes/*.bak", None)],
    "gi a.md | % Delete": [("delete", "a.md", None)],
    "(gi a.md).ForEach({ $_.CopyTo('b.md', $true) })": [("copy", "b.md", None)],
    "@(gi a.md).ForEach('Delete')": [("delete", "a.md", None)],
    "([IO.FileInfo]'a.md').CreateText().Close()": [("put", "a.md", None)],
    "[IO.DirectoryInfo]::new('notes').Delete($true)": [("delete", "notes", None)],
    "(New-Object System.IO.FileInfo('a.md')).Delete()": [("delete", "a.md", None)],
    "$w = New-Object -TypeName IO.StreamWriter -ArgumentList a.md, $true": [("append", "a.md", "$()")],
    "[IO.File]::Open('a.md', [IO.FileMode]::Truncate).Close()": [("put", "a.md", None)],
    "[IO.FileStream]::new('a.md', 'Open', 'Write')": [("put", "a.md", None)],
    "[IO.File]::WriteAllTextAsync(\n  'a.md',\n  'x'\n).Wait()": [("put", "a.md", "x")],
    "using namespace System.IO; [File]::Delete([Path]::Join('notes', 'a.md'))": [
        ("delete", "notes/a.md", None)
    ],
    "$type = [IO.File]; $type::Delete('a.md')": [("delete", "a.md", None)],
    "[Microsoft.VisualBasic.FileIO.FileSystem]::DeleteFile('a.md')": [("delete", "a.md", None)],
    "[IO.File]::Open('a.md', 'Open', 'Read', 'ReadWrite'); (gi a.md).OpenText()": [],
    "'a.md'.Replace('b.md', '')": [],
    "iwr https://example.org -OutFile a.md": [("put", "a.md", None)],
    "iex 'del a.md'": [("delete", "a.md", None)],
    f"pwsh -NoProfile -enc {ENCODED}": [("delete", "a.md", None)],
    r'cmd /c del /f /q "my notes\a.md"': [("delete", "my notes/a.md", None)],
    "cmd /c 'cd /d notes && @echo 2 ^> 1>>a.md'": [("append", "notes/a.md", None)],
    "cmd /c 'type nul > a.md & dir 2>nul'": [("put", "a.md", None)],
    r"cmd.exe /C 'if exist a.md (ren notes\a.md b.md)'": [("move", "notes/b.md", None)],
    "Remove-Item a.md -WhatIf; New-Item notes -ItemType Directory -Force": [],
    "<# del a.md #> Write-Host 'del a.md > b.md'; [IO.File]::ReadAllText('a.md')": [],
}


@pytest.mark.parametrize("line", CHANGES)
def test_what_a_line_changes(line):
    programs = programs_in(line, "/nowhere", "powershell")
    found = [change for program in programs for change in changes_of(program)]
    expected = CHANGES[line]
    assert [(change.action, change.path.removeprefix("/nowhere/")) for change in found] == [
        row[:2] for row in expected
    ]
    if not line.startswith("cmd"):
        assert [change.text for change in found] == [row[2] for row in expected]


@pytest.mark.parametrize(
    "line",
    [
        r'& ".\.threadbook\run.cmd" waive abc',
        "$env:SKIP = 'threadbook'; git commit -m x",
        "$out = git.exe commit -n -m @'\nCount\n'@",
        "Start-Process git -ArgumentList 'commit', '--no-verify' -Wait",
        r"cmd /c call .threadbook\run.cmd inbox review",
    ],
)
def test_reserved_commands_are_seen(line):
    assert any(map(why_reserved, programs_in(line, "/nowhere", "powershell")))


def test_the_shell_is_told_by_the_tool_or_by_the_line(shared_book):
    line = r"Clear-Content entries\count.md"
    assert "append-only" in shared_book.denial("PowerShell", {"command": line})
    assert "append-only" in shared_book.denial("Bash", {"command": line}, "codex")
    assert "append-only" in shared_book.shell_denial(f"powershell.exe -ExecutionPolicy Bypass -c '{line}'")
    assert shared_book.denial("Bash", {"command": f"cat > src/a.ps1 <<E\n{line}\nE"}, "codex") is None
    assert shared_book.denial("PowerShell", {"command": r"Add-Content entries\count.md 'One fell.'"}) is None


def test_a_method_that_is_not_known_still_names_its_file():
    programs = programs_in(r"[IO.File]::Encrypt('notes\a.md')", "/nowhere", "powershell")
    assert [path for program in programs for path in named_paths(program)] == ["/nowhere/notes/a.md"]


PIECES = [
    *"\n '\"\\`$(){}<>&|;#=-,+@[",
    "@'\n",
    '@"\n',
    "$a",
    "@a",
    "@{a=",
    ".add(",
    ".foreach(",
    "sc ",
    "ren ",
    "cmd /c ",
    "[io.file]::move",
    "a",
]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join), st.sampled_from(["powershell", "cmd"]))
def test_nothing_that_follows_hides_a_command(rest, shell):
    programs = programs_in("git commit -n\n" + rest, "/nowhere", shell)
    assert any(map(why_reserved, programs))
    assert all(change.path.startswith("/") for program in programs for change in changes_of(program))
