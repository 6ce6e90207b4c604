"""Comparing what runs leave on disk."""


def snapshot(folder):
    """Every file's bytes by relative name, hidden ones too."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
