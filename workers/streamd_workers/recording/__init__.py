"""Write streams' packets to the recording's store."""
