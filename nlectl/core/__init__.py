"""The core under every environment: episodes, tasks and observations. It imports no Gymnasium."""
