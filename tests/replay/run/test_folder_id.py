from replay.run.folder_id import folder_id
from tests.support.namespace import eventually


def test_it_follows_a_rename_and_does_not_pass_to_a_new_folder(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    old.mkdir()
    first = folder_id(old)
    old.rename(new)
    assert (folder_id(new), folder_id(old)) == (first, None)

    def a_successor_differs():  # Times of birth are as coarse as the kernel's tick.
        new.rmdir()
        new.mkdir()
        return folder_id(new) != first

    eventually(a_successor_differs)
