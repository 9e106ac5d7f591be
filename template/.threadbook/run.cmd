@echo off
rem Runs this book's own version of Threadbook on Windows: .threadbook\run check
rem The pin and the installer are in the file `run`, beside this one.
setlocal DisableDelayedExpansion
set "NoDefaultCurrentDirectoryInExePath=1"
set "TB_FITS=import sys; sys.exit(sys.version_info < (3, 11))"
set "TB_START=import sys; exec(open(sys.argv[1], 'rb').read().split(b'# Python from here on.')[-1])"
set "TB_PYTHON="
set "TB_HOOK="
py -3 -I -c "%TB_FITS%" <nul >nul 2>nul && set "TB_PYTHON=py -3"
if not defined TB_PYTHON call python -I -c "%TB_FITS%" <nul >nul 2>nul && set "TB_PYTHON=python"
if not defined TB_PYTHON uv --version <nul >nul 2>nul && set "TB_PYTHON=uv run --quiet --no-project --no-config --python 3.13 python"
if not defined TB_PYTHON echo error: Threadbook needs Python 3.11 or later, and there is none on PATH. Install Python or uv. >&2
if "%~1"=="hook" for %%c in (claude codex gemini) do if "%~2"=="%%c" set "TB_HOOK=1"
if defined TB_PYTHON %TB_PYTHON% -I -c "%TB_START%" "%~dp0run" %*
if defined TB_PYTHON (set "TB_STATUS=%ERRORLEVEL%") else set "TB_STATUS=2"
if not defined TB_HOOK exit /b %TB_STATUS%
if not "%TB_STATUS%"=="0" echo {"systemMessage": "Threadbook: the checker is missing or broken, so no hook guards the book. Run: .threadbook/run doctor"}
exit /b 0
