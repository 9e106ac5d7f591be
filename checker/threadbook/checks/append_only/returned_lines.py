from threadbook.checks.append_only.undone_redactions import Returns as Returns
