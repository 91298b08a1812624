from tests.support.recording_fixtures import user_home, workspace

__all__ = ["user_home", "workspace"]
