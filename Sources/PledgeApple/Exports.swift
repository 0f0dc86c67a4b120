@_exported import PledgeSignals
