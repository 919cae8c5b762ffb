"""Removing what a pod left behind."""

import stat

from gherkube.providers.local.layout import remove_tree


def test_a_read_only_tree_is_removed_and_a_links_target_is_left_alone(tmp_path):
    outside, locked = tmp_path / "outside", tmp_path / "pod/locked"
    outside.mkdir()
    outside.chmod(0o555)
    (locked / "deeper").mkdir(parents=True)
    (locked / "link").symlink_to(outside)
    locked.chmod(0)
    remove_tree(tmp_path / "pod")
    assert list(tmp_path.iterdir()) == [outside]
    assert stat.S_IMODE(outside.stat().st_mode) == 0o555
