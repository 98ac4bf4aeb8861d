"""Random draws and simulated data sets, on R's random stream."""
